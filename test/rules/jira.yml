cases:
  - name: a GitHub label is not a Jira label
    sender: ada
    label: agent:code
    expect: { disposition: dropped }
