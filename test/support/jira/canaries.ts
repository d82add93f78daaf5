import type { JiraStandIn } from "./index.ts";

/** Each planted string is `CANARY_` and the field that may carry it, or `CANARY_never`. */
const NEVER = "CANARY_never";

export const CANARY_FIELDS = ["summary", "issue_type", "priority", "labels", "description", "comment_body"];
export const CANARY_CUSTOM_FIELDS = ["customfield_1", "customfield_2", "customfield_3"];

/** The accounts dev (a developer) and guest, and an issue whose past is private. Call before the first poll. */
export function plantPast(jira: JiraStandIn) {
  const person = { displayName: `${NEVER} name`, emailAddress: `${NEVER}@mail.example` };
  jira.addUser("dev", ["Developers"], person);
  jira.addUser("guest", [], person);
  const old = { summary: NEVER, description: NEVER, labels: [NEVER], priority: NEVER, customfield_1: NEVER };
  const issue = jira.create("dev", old);
  jira.edit(issue, "dev", { labels: ["CANARY_labels"] });
  jira.comment(issue, "dev", `${NEVER} old comment`);
  return issue;
}

/** Edits, comments and a close on that issue, with an internal note and a secured issue beside them. */
export function plantChanges(jira: JiraStandIn, issue: ReturnType<typeof plantPast>): void {
  const text = { type: "text", text: "CANARY_customfield_2" };
  jira.edit(issue, "dev", {
    summary: "CANARY_summary",
    issuetype: "CANARY_issue_type",
    priority: "CANARY_priority",
    description: "CANARY_description",
    labels: ["CANARY_labels", "agent:code"],
    customfield_1: [{ id: "1", value: "CANARY_customfield_1", self: NEVER }],
    customfield_2: { type: "doc", content: [{ type: "paragraph", content: [text] }] },
    customfield_3: jira.users.get("dev"),
    customfield_4: NEVER,
  });
  jira.comment(issue, "dev", "/triage CANARY_comment_body");
  jira.comment(issue, "guest", "CANARY_comment_body");
  jira.comment(issue, "dev", `/triage ${NEVER} note`, { internal: true });
  const secured = jira.create("dev", {
    summary: NEVER,
    description: NEVER,
    labels: [NEVER],
    security: NEVER,
  });
  jira.comment(secured, "dev", NEVER);
  jira.edit(secured, "dev", { labels: [`${NEVER}2`] });
}

/** The fields whose canaries a text holds, sorted. */
export function canariesIn(text: string): string[] {
  return [...new Set([...text.matchAll(/CANARY_(\w+)/g)].map((match) => match[1]!))].sort();
}
