import { applyGate } from "../gate/privacy/apply.ts";
import { readComments } from "./activity.ts";
import type { Jira } from "./client.ts";
import { gateComment } from "./deliveries.ts";
import { readIssues } from "./fields.ts";
import { policyFor } from "./identity.ts";

export type Verified = "match" | "mismatch" | "unreadable";

/** Reads the issue again, and says whether its allowed fields still give this `source_hash`. */
export async function verifyHash(
  jira: Jira,
  key: string,
  claim: { issueId: number; hash: string; onComment: boolean },
): Promise<Verified> {
  const [issue] = (await readIssues(jira, [claim.issueId])).issues;
  if (!issue) return "unreadable";
  const policy = policyFor(jira.driver, key, issue.key);
  let candidates = [applyGate(policy, issue.fields)];
  if (claim.onComment && policy.allowed.includes("comment_body")) {
    // An event does not name its comment.
    const comments = (await readComments(jira, [{ issue, since: 0 }])).get(issue.id);
    if (!comments) return "unreadable";
    candidates = comments.map((comment) => gateComment(policy, issue, comment));
  }
  return candidates.some(({ sourceHash }) => sourceHash === claim.hash.toLowerCase()) ? "match" : "mismatch";
}
