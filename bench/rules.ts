export const PARAMS = { lane_labels: ["agent:code", "agent:docs"], sizes: ["size/S", "size/M"] };

const DROP = { drop: true };

/** Rules as a maintainer writes them. A trusted `opened` is tried against all, and matches the last. */
export function tenRules() {
  return [
    { id: "released", expr: ".release != null", action: { queue: "triage" } },
    {
      id: "promote",
      expr: '.subject.action == "labeled" and (.subject.label | IN($params.lane_labels[]))',
      action: { queue: "triage" },
    },
    { id: "command", expr: '.subject.command == "/triage"', action: { queue: "triage" } },
    { id: "draft", expr: '.kind == "pull_request" and .payload.pull_request.draft', action: DROP },
    { id: "wip", expr: '.subject.title | test("^(wip|draft)\\\\b"; "i")', action: DROP },
    {
      id: "security",
      expr: '(.payload.issue.body // "") | test("CVE-[0-9]{4}-[0-9]+")',
      action: { quarantine: true },
    },
    {
      id: "sized",
      expr: "any(.payload.issue.labels[]?.name; IN($params.sizes[]))",
      action: { queue: "triage" },
    },
    { id: "archived", expr: ".payload.repository.archived", action: DROP },
    {
      id: "housekeeping",
      expr: '.subject.action | IN("closed", "assigned", "locked", "milestoned")',
      action: DROP,
    },
    {
      id: "own-issue",
      expr: '.kind == "issues" and .subject.action == "opened" and .actor.trusted',
      action: { queue: "triage" },
    },
  ];
}

/** rules.yml, with `count` rules of which the last ten are those above. */
export function rulesFile(count = 10): string {
  const more = Array.from({ length: count - 10 }, (_, n) => ({
    id: `team-${n}`,
    expr: `any(.payload.issue.labels[]?; .name == "team-${n}") or (.subject.title | startswith("[team ${n}]"))`,
    action: DROP,
  }));
  return JSON.stringify({ params: PARAMS, rules: [...more, ...tenRules()] }, null, 1);
}
