cases:
  - name: an outsider's issue is held, and no rule sees it
    sender: eve
    expect: { reason: untrusted_actor, rule: null }
  - name: a maintainer's label promotes it
    sender: ada
    author: eve
    label: agent:code
    expect: { lane: code, author_trusted: false }
  - name: an outsider's own label does not
    sender: eve
    label: agent:code
    expect: { reason: untrusted_actor }
  - name: nor does it choose the lane on release
    sender: eve
    label: agent:code
    released_by: human:ada
    expect: { lane: triage }
  - name: a contributor cannot promote an outsider
    sender: grace
    author: eve
    label: agent:code
    expect: { reason: untrusted_actor }
  - name: a maintainer's held label reaches its lane on release
    sender: ada
    author: eve
    label: agent:code
    released_by: human:ada
    expect: { lane: code }
  - name: a released comment goes to triage
    event: issue_comment
    sender: eve
    released_by: human:ada
    expect: { lane: triage, author_trusted: false }
  - name: a released pull request goes to triage
    event: pull_request
    sender: eve
    released_by: human:ada
    expect: { lane: triage }
  - name: a maintainer's comment is dropped
    event: issue_comment
    sender: ada
    author: eve
    expect: { rule: own-comment }
  - name: a maintainer's review is dropped
    event: pull_request_review
    sender: ada
    author: eve
    expect: { rule: own-comment }
  - name: an edit of an outsider's comment is held
    event: issue_comment
    action: edited
    sender: ada
    comment_author: eve
    expect: { disposition: quarantined }
  - name: another label is housekeeping
    sender: ada
    author: eve
    label: bug
    labels: ["agent:code"]
    expect: { rule: housekeeping }
  - name: so is closing
    sender: ada
    author: eve
    action: closed
    expect: { disposition: dropped }
  - name: the rest is held
    sender: ada
    expect: { disposition: quarantined, reason: rule_action }
