import { z } from "zod";
import { type Jira, parseAnswer, type Refused } from "./client.ts";

interface Context {
  issueIds?: number[];
  project?: number;
  users?: string[];
  values?: Record<string, unknown>;
}

/** Jira's bound on the lists and roles that one evaluation loads. */
export const OPERATIONS = 10;

export async function evaluate<T>(
  jira: Jira,
  expression: string,
  { issueIds, project, users, values = {} }: Context,
  schema: z.ZodType<T>,
): Promise<T> {
  const custom = {
    ...Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { type: "json", value }])),
    users: users?.map((accountId) => ({ type: "user", accountId })),
  };
  const answer = await jira.jiraExpressions.evaluateJiraExpressionUsingEnhancedSearch({
    expression,
    context: {
      issues: issueIds && { jql: { query: `id in (${issueIds.join(",")})`, maxResults: issueIds.length } },
      project: project === undefined ? undefined : { id: project },
      // jira.js types this as a list, but the API takes the variables by name.
      custom: custom as never,
    },
  });
  return parseAnswer(z.object({ value: schema }), answer, "an expression").value;
}

/** An issue may be deleted between the search and the read. Any other refusal stops the poll. */
export function skipIfMissing(_issue: unknown, refusal: Refused): never[] {
  if (refusal.missing) return [];
  throw refusal;
}

/** Null for nobody, which Jira also spells `unknown`. */
export const accountId = z
  .string()
  .nullish()
  .transform((id) => (id && id !== "unknown" ? id : null));
