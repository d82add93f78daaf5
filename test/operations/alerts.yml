# promtool test rules test/operations/alerts.yml
rule_files: [../../docs/prometheus/alerts.yml]

tests:
  - name: a stalled lane alerts once, however many replicas tell of it
    interval: 1m
    input_series:
      - {
          series: 'airlock_lane_oldest_age_seconds{tenant="acme", lane="code", instance="a"}',
          values: 0+60x30,
        }
      - {
          series: 'airlock_lane_oldest_age_seconds{tenant="acme", lane="code", instance="b"}',
          values: 0+60x30,
        }
      - { series: 'airlock_lane_oldest_age_seconds{tenant="acme", lane="busy", instance="a"}', values: 5x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 15m, exp_samples: [] }
    alert_rule_test:
      - alertname: AirlockLaneStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical, tenant: acme, lane: code }
            exp_annotations: { summary: "An order for acme's lane code has waited over 15 minutes" }

  - name: old quarantine is a warning of its own, and no stalled lane
    interval: 1m
    input_series:
      - { series: 'airlock_oldest_item_age_seconds{tenant="acme"}', values: 604200+60x20 }
      - { series: 'airlock_items_held{tenant="acme", reason="untrusted_actor"}', values: 500x20 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 10m, exp_samples: [] }
      - expr: count by (alertname, tenant) (ALERTS)
        eval_time: 11m
        exp_samples: [{ labels: '{alertname="AirlockQuarantineAging", tenant="acme"}', value: 1 }]

  - name: the very first fault alerts
    interval: 1m
    input_series:
      - { series: 'airlock_recent_faults{tenant="acme"}', values: 0 0 1 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 1m, exp_samples: [] }
      - expr: count by (alertname, tenant) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="AirlockRuleFault", tenant="acme"}', value: 1 }]

  - name: a silent poller alerts, and neither a working nor an hourly one does
    interval: 1m
    input_series:
      - { series: 'airlock_last_poll_timestamp_seconds{tenant="acme", driver="dead"}', values: 0x30 }
      - { series: 'airlock_poll_interval_seconds{tenant="acme", driver="dead"}', values: 60x30 }
      - { series: 'airlock_last_poll_timestamp_seconds{tenant="acme", driver="well"}', values: 0+60x30 }
      - { series: 'airlock_poll_interval_seconds{tenant="acme", driver="well"}', values: 60x30 }
      - { series: 'airlock_last_poll_timestamp_seconds{tenant="acme", driver="hourly"}', values: 1x30 }
      - { series: 'airlock_poll_interval_seconds{tenant="acme", driver="hourly"}', values: 3600x30 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 13m, exp_samples: [] }
      - expr: count by (alertname, driver) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: [{ labels: '{alertname="AirlockPollerSilent", driver="dead"}', value: 1 }]

  - name: a server that is down, failing jobs, no catch-up and a filling store alert once they last
    interval: 1m
    input_series:
      - { series: 'up{job="airlock", instance="a"}', values: 0x60 }
      - { series: 'airlock_jobs_failing{tenant="acme"}', values: 1x60 }
      - { series: "airlock_last_catch_up_timestamp_seconds", values: 0x60 }
      - { series: 'airlock_stored_bytes{tenant="acme"}', values: 50+1x60 }
      - { series: 'airlock_stored_bytes_limit{tenant="acme"}', values: 100x60 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 4m, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - { labels: '{alertname="AirlockDown"}', value: 1 }
          - { labels: '{alertname="AirlockJobsFailing"}', value: 1 }
          - { labels: '{alertname="AirlockCatchUpSilent"}', value: 1 }
          - { labels: '{alertname="AirlockStorageFilling"}', value: 1 }
