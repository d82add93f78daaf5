import { formatProblem, parseConfig } from "../../src/config/load-config.ts";
import type { Files } from "../../src/config/load-config.ts";

export const FILES = {
  "airlock.yml": `version: 1
lanes:
  code: { type: workflow_dispatch, repo: agents, workflow: code.yml }
  triage: { type: http, url: "https://agents.example.com/hook", secret: TRIAGE }
`,
  "trust.yml": `github:
  trusted_actors:
    logins: [ada]
    contributors: [grace]
`,
  "rules.yml": `params: { lane_labels: ["agent:code"] }
rules:
  - id: promote
    expr: .subject.label | IN($params.lane_labels[]?)
    action: { queue: code }
`,
};

export const JIRA = `poll:
  input_drivers:
    - type: jira-poll
      connection: { base_url: "https://acme.atlassian.net", email: bot@acme.example, secret: JIRA }
      repo: acme/widgets
      queries: [project = PROJ]
`;

export function configOf(files: Files) {
  const { config, problems } = parseConfig(files, "acme");
  if (!config) throw new Error(problems.map(formatProblem).join("\n"));
  return config;
}

export function labeled(sender: string, label = "agent:code", id = 1) {
  return {
    action: "labeled",
    label: { name: label },
    sender: { login: sender, id, type: "User" },
    repository: { id: 7, full_name: "acme/widgets", private: false },
    issue: { number: 12, title: "CANARY title", body: "CANARY body", user: { login: "canary", id: 99 } },
  };
}
