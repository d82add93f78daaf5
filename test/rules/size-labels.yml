cases:
  - name: a small issue goes to code
    sender: ada
    author: eve
    label: size:S
    expect: { lane: code }
  - name: a large one goes to triage
    sender: ada
    author: eve
    label: size:XL
    expect: { lane: triage, rule: large }
  - name: an outsider's estimate chooses no lane
    sender: eve
    label: size:S
    released_by: human:ada
    expect: { rule: released }
  - name: a label already there does nothing
    sender: ada
    label: bug
    labels: ["size:S"]
    expect: { disposition: dropped }
  - name: a pull request's size does nothing
    event: pull_request
    sender: ada
    label: size:S
    expect: { disposition: dropped }
