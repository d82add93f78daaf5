# An agent reviews pull requests: your own at once, an outsider's when a maintainer asks.
# Needs the lanes `triage` (which reviews) and `code` (which makes changes) in airlock.yml.
#
# A work order names one head commit. The agent should check out `subject.head_sha`, not the branch.

params:
  review_labels: ["agent:review"]

rules:
  # `.actor.author_trusted`, because pushing to an outsider's branch, or marking it ready, is not
  # a decision that an agent may read it.
  - id: own-pull-request
    expr: |
      .actor.trusted and .actor.author_trusted
      and .kind == "pull_request"
      and (.subject.action | IN("opened", "reopened", "ready_for_review", "synchronize"))
      and .payload.pull_request.draft != true
    action: { queue: triage }

  # A label or /review approves the pull request as it stands. An outsider's next push is held again.
  - id: review-requested
    expr: |
      .actor.trusted and .subject.type == "pull_request" and (
        .subject.command == "/review"
        or (.subject.action == "labeled" and (.subject.label | IN($params.review_labels[]?)))
      )
    action: { queue: triage }

  - id: fix-requested
    expr: .actor.trusted and .subject.type == "pull_request" and .subject.command == "/fix"
    action: { queue: code }

  # Anything else that a reviewer releases from quarantine.
  - id: released
    expr: .release != null
    action: { queue: triage }

  # The rest of what trusted people do asks nothing of an agent.
  - id: no-request
    expr: .actor.trusted
    action: { drop: true }

default_action: { quarantine: true }
