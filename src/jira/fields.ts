import { z } from "zod";
import type { Fields } from "../gate/privacy/apply.ts";
import { askInBatches, type Jira, numericId, time } from "./client.ts";
import { accountId, evaluate, skipIfMissing } from "./evaluate.ts";
import { CUSTOM_FIELD, isCustom, issueExpression } from "./expressions.ts";

/** RFC 8785 has no form for half a surrogate pair. */
export const text = z.string().transform((value) => value.toWellFormed());

const openIssue = z.object({
  id: numericId,
  key: z.string().regex(/^[A-Za-z]\w+-\d+$/),
  created: time,
  updated: time,
  project: numericId,
  creator: accountId,
  status: z.coerce.string(),
  category: z.string(),
  commentCount: z.int(),
  fields: z.record(z.string(), z.union([text, z.array(text), z.null()])),
});
const issueRows = z.array(z.union([openIssue, z.strictObject({ id: numericId })]));
const customRows = z.array(
  z.object({ id: numericId, updated: time, list: z.boolean(), values: z.array(z.unknown()) }),
);

export type Issue = Omit<z.infer<typeof openIssue>, "fields"> & { fields: Fields };

/** The allowed fields. An issue that is gone, or changed between two requests, is in neither list. */
export async function readIssues(jira: Jira, ids: number[]): Promise<{ issues: Issue[]; secured: number[] }> {
  const allowed = jira.driver.privacy_gate.allowed_fields;
  // A long text has up to 32,767 characters, and an answer's size is bounded.
  const ask = <Row>(long: boolean, among: number[], read: (issueIds: number[]) => Promise<Row[]>) =>
    askInBatches(among, long ? 25 : 100, read, skipIfMissing);

  const rows = await ask(allowed.includes("description"), ids, (issueIds) =>
    evaluate(jira, issueExpression(allowed), { issueIds }, issueRows),
  );
  let issues: Issue[] = rows.filter((row) => "key" in row);
  for (const field of allowed.filter(isCustom)) {
    const among = issues.map((issue) => issue.id);
    const found = await ask(true, among, (issueIds) =>
      evaluate(jira, CUSTOM_FIELD, { issueIds, values: { field } }, customRows),
    );
    issues = issues.flatMap((issue) => {
      const row = found.find(({ id, updated }) => id === issue.id && updated === issue.updated);
      if (!row) return [];
      const values = row.values.filter((value) => value !== null).map(customValue);
      return { ...issue, fields: { ...issue.fields, [field]: row.list ? values : (values[0] ?? null) } };
    });
  }
  return { issues, secured: rows.filter((row) => !("key" in row)).map((row) => row.id) };
}

function customValue(value: unknown): string | number {
  return typeof value === "number" ? value : documentText(value).trim().toWellFormed();
}

/** A paragraph field arrives as the nodes of an Atlassian document. */
function documentText(node: unknown): string {
  if (typeof node === "string") return node;
  if (Array.isArray(node)) return node.map(documentText).join("");
  if (typeof node !== "object" || node === null) return "";
  if ("text" in node) return documentText(node.text);
  return `${"content" in node ? documentText(node.content) : ""}\n`;
}
