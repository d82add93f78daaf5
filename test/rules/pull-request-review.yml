cases:
  - name: a maintainer's pull request is reviewed
    event: pull_request
    sender: ada
    expect: { lane: triage }
  - name: a draft is not
    event: pull_request
    sender: ada
    payload: { pull_request: { draft: true } }
    expect: { disposition: dropped }
  - name: an outsider's is held
    event: pull_request
    sender: eve
    expect: { reason: untrusted_actor }
  - name: pushing to it approves nothing
    event: pull_request
    action: synchronize
    sender: ada
    author: eve
    expect: { disposition: dropped }
  - name: a label does
    event: pull_request
    sender: ada
    author: eve
    label: agent:review
    expect: { rule: review-requested }
  - name: so does /review
    event: issue_comment
    pull_request: true
    sender: ada
    author: eve
    body: /review
    expect: { lane: triage }
  - name: /fix in a review goes to code
    event: pull_request_review
    sender: ada
    body: /fix
    expect: { lane: code }
  - name: /fix on an issue does nothing
    event: issue_comment
    sender: ada
    body: /fix
    expect: { disposition: dropped }
