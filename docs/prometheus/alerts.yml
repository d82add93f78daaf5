# Prometheus rules for a scrape job named `airlock`. Replicas report the same gauges, hence `max`.
groups:
  - name: airlock
    rules:
      - alert: AirlockDown
        expr: up{job="airlock"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} or its database does not answer"

      # Quarantine is no lane, so items that wait for a person never set this off.
      - alert: AirlockLaneStalled
        expr: max by (tenant, lane) (airlock_lane_oldest_age_seconds) > 15 * 60
        labels: { severity: critical }
        annotations:
          summary: "An order for {{ $labels.tenant }}'s lane {{ $labels.lane }} has waited over 15 minutes"

      - alert: AirlockQuarantineAging
        expr: max by (tenant) (airlock_oldest_item_age_seconds) > 7 * 24 * 3600
        labels: { severity: warning }
        annotations:
          summary: "An item of {{ $labels.tenant }} has waited over 7 days for review"

      # From the store: `increase` on the counter would miss the first fault after a restart.
      - alert: AirlockRuleFault
        expr: max by (tenant) (airlock_recent_faults) > 0
        labels: { severity: warning }
        annotations:
          summary: "A rule of {{ $labels.tenant }} failed within 24 hours"

      - alert: AirlockPollerSilent
        expr: |
          time() - max by (tenant, driver) (airlock_last_poll_timestamp_seconds)
            > 3 * max by (tenant, driver) (airlock_poll_interval_seconds)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.tenant }}'s driver {{ $labels.driver }} has stopped polling"

      - alert: AirlockCatchUpSilent
        expr: time() - max(airlock_last_catch_up_timestamp_seconds) > 30 * 60
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Missed deliveries are not being asked for, and GitHub keeps them for 3 days"

      - alert: AirlockJobsFailing
        expr: max by (tenant) (airlock_jobs_failing) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Jobs of {{ $labels.tenant }} have been failing for 30 minutes"

      - alert: AirlockStorageFilling
        expr: max by (tenant) (airlock_stored_bytes / airlock_stored_bytes_limit) > 0.9
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.tenant }} has used over 90% of AIRLOCK_MAX_STORED_MB"
