# Size labels choose the lane: small issues go to a coding agent, large ones to be broken down.
# Needs the lanes `code` and `triage` in airlock.yml.
#
# The rules match the label that this event added, never the labels already on the issue: an issue
# template can put those there.

params:
  small_labels: ["size:XS", "size:S", "size:M"]
  large_labels: ["size:L", "size:XL"]

rules:
  # `once` keeps a second estimate from starting a second agent on the same issue.
  - id: small
    expr: |
      .actor.trusted
      and .subject.type == "issue" and .subject.action == "labeled"
      and (.subject.label | IN($params.small_labels[]?))
    action: { queue: code, once: true }

  - id: large
    expr: |
      .actor.trusted
      and .subject.type == "issue" and .subject.action == "labeled"
      and (.subject.label | IN($params.large_labels[]?))
    action: { queue: triage, once: true }

  # Anything else that a reviewer releases from quarantine.
  - id: released
    expr: .release != null
    action: { queue: triage }

  # The rest of what trusted people do asks nothing of an agent.
  - id: no-request
    expr: .actor.trusted
    action: { drop: true }

default_action: { quarantine: true }
