# A trusted person's comment that starts with /fix or /triage sends its thread to an agent.
# Needs the lanes `code` and `triage` in airlock.yml.
#
# On an outsider's issue the command approves the issue's text, as a label would. `.subject.command`
# is set only on a new comment or review, so editing an old comment starts nothing.

params:
  code_commands: ["/fix"]
  triage_commands: ["/triage"]

rules:
  # `.actor.trusted` keeps an outsider's /fix from choosing its lane when the comment is released.
  - id: fix
    expr: .actor.trusted and (.subject.command | IN($params.code_commands[]?))
    action: { queue: code }

  - id: triage
    expr: .actor.trusted and (.subject.command | IN($params.triage_commands[]?))
    action: { queue: triage }

  # Anything else that a reviewer releases from quarantine.
  - id: released
    expr: .release != null
    action: { queue: triage }

  # The rest of what trusted people do asks nothing of an agent.
  - id: no-request
    expr: .actor.trusted
    action: { drop: true }

default_action: { quarantine: true }
