import { entry } from "../gate/names.ts";

// All that Airlock reads of an issue is selected by these, on Jira's side. Values travel as context
// variables. The language only looks like JavaScript, and allows 1,000 characters and 100 leaves.

/** For each built-in field: how to read it, and its id in the history. */
const BUILT_IN: Record<string, { read: string; id: string }> = {
  summary: { read: "i.summary", id: "summary" },
  issue_type: { read: "i.issueType?.name", id: "issuetype" },
  priority: { read: "i.priority?.name", id: "priority" },
  labels: { read: "i.labels", id: "labels" },
  description: { read: "i.description?.plainText", id: "description" },
};

export const isCustom = (field: string) => field.startsWith("customfield_");

export function historyIds(allowed: string[]): string[] {
  return allowed.flatMap((field) => (isCustom(field) ? field : (entry(BUILT_IN, field)?.id ?? [])));
}

/** An issue with a security level yields its id and no more. */
export function issueExpression(allowed: string[]): string {
  const fields = Object.entries(BUILT_IN).filter(([name]) => allowed.includes(name));
  return oneLine(`issues.map(i => i.securityLevel != null ? { id: i.id } : {
    id: i.id, key: i.key, created: i.created, updated: i.updated, project: i.project.id,
    creator: i.creator?.accountId, status: i.status.id, category: i.status.category.key,
    commentCount: i.comments.length,
    fields: { ${fields.map(([name, { read }]) => `${name}: ${read}`).join(", ")} } })`);
}

/** Of an option or a version only its name is taken, and of a user nothing. */
export const CUSTOM_FIELD = oneLine(`issues.filter(i => i.securityLevel == null).map(i => ({
  id: i.id, updated: i.updated, list: typeof i[field] == 'List',
  values: (typeof i[field] == 'List' ? i[field] : [i[field]]).map(v =>
    typeof v == 'Map' ? (v.accountId == null ? v.value ?? v.name ?? v.content : null) :
    typeof v == 'RichText' ? v.plainText :
    ['String', 'Number'].includes(typeof v) ? v : null) }))`);

/** `spans` has, by issue key, the slice of the list to read and the time from which a row is new. */
function spanExpression(list: string, row: string): string {
  return oneLine(`issues.filter(i => i.securityLevel == null && spans[i.key] != null).map(i => ({
    id: i.id, updated: i.updated,
    rows: i.${list}.slice(spans[i.key].from, spans[i.key].to).map(c => ${row}) }))`);
}

/** Who changed which of `fields`. The only values are status ids, and the labels around a new change. */
export const HISTORY = spanExpression(
  "changelogs",
  `({ id: c.id, at: c.created, by: c.author?.accountId,
    items: c.items.filter(t => fields.includes(t.fieldId)).map(t =>
      t.fieldId == 'status' ? [t.fieldId, t.from, t.to] :
      t.fieldId == 'labels' && c.created >= new Date(spans[i.key].since) ?
        [t.fieldId, t.fromString, t.toString] : [t.fieldId]) })`,
);

/** An old comment or an internal note yields its time and no more. `openers` are our own strings. */
export function commentExpression(allowed: string[]): string {
  return spanExpression(
    "comments",
    `c.created < new Date(spans[i.key].since) ||
      [true, 'true'].includes(c.properties['sd.public.comment']?.internal) ? { at: c.created } : {
      id: c.id, at: c.created, updated: c.updated, by: c.author?.accountId,
      openers: openers.filter(o => (c.body.plainText.trim() + ' ').indexOf(o) == 0)
      ${allowed.includes("comment_body") ? ", body: c.body.plainText" : ""} }`,
  );
}

export const ROLES = "users.map(u => u.getProjectRoles(project).map(r => r.name))";

export const SELF = "user?.accountId";

function oneLine(expression: string): string {
  return expression.replace(/\s+/g, " ");
}
