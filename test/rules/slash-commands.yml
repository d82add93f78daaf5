cases:
  - name: /fix goes to code
    event: issue_comment
    sender: ada
    author: eve
    body: /fix please
    expect: { lane: code, author_trusted: false }
  - name: /triage goes to triage
    event: issue_comment
    sender: ada
    body: /triage
    expect: { rule: triage }
  - name: an edit starts nothing
    event: issue_comment
    action: edited
    sender: ada
    body: /fix
    expect: { disposition: dropped }
  - name: a mention starts nothing
    event: issue_comment
    sender: ada
    body: try /fix
    expect: { disposition: dropped }
  - name: an outsider's /fix chooses no lane
    event: issue_comment
    sender: eve
    body: /fix
    released_by: human:ada
    expect: { lane: triage }
