# yaml-language-server: $schema=schemas/trust.json
# Who is trusted, one entry a source. Everyone else's text is held for review.
github:
  trusted_actors:
    # They can send anyone's text to an agent, and give verdicts in quarantine.
    logins: [__LOGINS__]
    # The same for the members of these teams, by slug.
    teams: []
    # Trusted for their own text only.
    contributors: []

  # Their events are dropped, but you can still label what they wrote. Add your own agents here.
  ignored:
    logins: ["dependabot[bot]", "github-actions[bot]"]

  # Their text is dropped, whoever labels it.
  blocked:
    logins: []
