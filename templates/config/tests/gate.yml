# yaml-language-server: $schema=../schemas/tests.json
# Events, each with the decision that you expect. `airlock check` runs them, and so does the check on a pull request.
cases:
  - name: an outsider's issue is held
    sender: an-outsider
    expect: { disposition: quarantined, reason: untrusted_actor }

  - name: an outsider's own label starts nothing
    sender: an-outsider
    label: agent:code
    expect: { disposition: quarantined, reason: untrusted_actor }

  # Add one for each rule that you rely on, such as:
  # - name: my label sends an outsider's issue to the agent
  #   sender: YOUR-LOGIN
  #   author: an-outsider
  #   label: agent:code
  #   expect: { lane: code, author_trusted: false }
