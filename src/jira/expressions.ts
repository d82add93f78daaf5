import { entry } from "../gate/names.ts";

// All that Airlock reads of an issue is selected by these, on Jira's side. Values travel in the one variable
// `asks`. The language only looks like JavaScript, and allows 1,000 characters and 100 leaves.

/** For each built-in field: how to read it, and its id in the history. */
const BUILT_IN: Record<string, { read: string; id: string }> = {
  summary: { read: "i.summary", id: "summary" },
  issue_type: { read: "i.issueType?.name", id: "issuetype" },
  priority: { read: "i.priority?.name", id: "priority" },
  labels: { read: "i.labels", id: "labels" },
  description: { read: "i.description?.plainText", id: "description" },
  status: { read: "i.status.name", id: "status" },
  components: { read: "(i?.components ?? []).map(c => c.name)", id: "components" },
};

export const isCustom = (field: string) => field.startsWith("customfield_");

export function historyIds(allowed: string[]): string[] {
  return allowed.flatMap((field) => (isCustom(field) ? field : (entry(BUILT_IN, field)?.id ?? [])));
}

/** What holds no text. An issue with a security level yields its id and time, and no more. */
export const OUTLINE = oneLine(`issues.map(i => i.securityLevel != null ? { id: i.id, updated: i.updated } : {
  id: i.id, key: i.key, created: i.created, updated: i.updated, project: i.project.id,
  desk: !['software', 'business'].includes(i.project?.projectTypeKey ?? ''),
  creator: i.creator?.accountId, assignee: i.assignee?.accountId, resolved: i.resolution != null,
  status: i.status.id, category: i.status.category.key, commentCount: i.comments.length })`);

// Every later read yields nothing of an issue that has changed since its outline, when it was found to be
// inside the queries. `until` is just after that change.

const UNCHANGED = "issues.filter(i => i.updated < new Date(asks.until?.[i.key] ?? 0))";

export function fieldsExpression(allowed: string[]): string {
  const fields = Object.entries(BUILT_IN).filter(([name]) => allowed.includes(name));
  return oneLine(`${UNCHANGED}.map(i => ({
    id: i.id, fields: { ${fields.map(([name, { read }]) => `${name}: ${read}`).join(", ")} } }))`);
}

/** Of an option or a version only its name is taken, with a cascading option's child, and of a user nothing. */
export const CUSTOM_FIELD = oneLine(`${UNCHANGED}.map(i => ({
  id: i.id, list: typeof i?.[asks.field] == 'List',
  values: [i?.[asks.field]].flatten().map(v => (
    typeof v == 'RichText' ? [v.plainText] : typeof v != 'Map' ? [v] : v?.accountId != null ? [] :
    v?.content != null ? [new RichText(v).plainText] : [v?.value ?? v?.name, v?.child?.value]
  ).filter(s => ['string', 'number'].includes((typeof s).toLowerCase()))) }))`);

/** For each entry `a` of `asks.list`, in order: a list of one result, or an empty one. */
function forEachAsk(result: string): string {
  return oneLine(
    `asks.list.map(a => issues.filter(i => i.id == a.id && i.updated < new Date(a.until)).map(i => ${result}))`,
  );
}

/** The longest list that Jira returns. */
export const MOST_LABELS = 1000;

/**
 * Who changed which fields, with the old and new ids for those in `asks.ids`. A label comes as its places among
 * the queries' labels and the issue's present ones. The only text is the labels that the issue had when it was
 * last `seen` inside the queries, if one change of labels is all that has happened since.
 */
export const HISTORY = forEachAsk(`i.changelogs.slice(a.from, a.to).map(c => [
  c.created, c.id, c.author?.accountId, c.items.map(t => t.fieldId == 'labels' ? [
    [t.fromString, t.toString].map(s =>
      (s ?? '').split(' ').slice(0, ${MOST_LABELS}).map(l => [asks.named.indexOf(l.toLowerCase()), i.labels.indexOf(l)])),
    c.created > new Date(a.seen) && c.items.length == 1 &&
      (i.changelogs.length == 1 || i.changelogs[1].created <= new Date(a.seen)) ? t.fromString : null
  ] : [t.fieldId].concat(asks.ids.includes(t.fieldId) ? [t.from, t.to] : []))])`);

/** The labels before or after chosen entries of the history. */
export const PAST_LABELS = forEachAsk(`a.picks.map(p =>
  i.changelogs[p.place].items.filter(t => t.fieldId == 'labels').flatMap(t =>
    [p.before ? t.fromString ?? '' : null, p.after ? t.toString ?? '' : null]))`);

const INTERNAL = "[true, 'true'].includes(c.properties['sd.public.comment']?.internal)";

/**
 * An old comment yields its time and no more. `commands` are our own strings. A body is given only if it was
 * written and last edited `inside` the queries, and is no internal note. Telling a note costs an operation, so
 * where no body is read, that is done only on a service `desk`.
 */
export function commentExpression(allowed: string[]): string {
  const withBody = allowed.includes("comment_body");
  const body = `, !${INTERNAL} &&
    a.inside.some(s => c.created > new Date(s.from) && c.updated < new Date(s.to)) ? c.body.plainText : null`;
  return forEachAsk(`i.comments.slice(a.from, a.to).map(c => c.created < new Date(a.since) ? [c.created] : [
    c.created, c.id, c.author?.accountId, c.updated, ${withBody ? "" : "a.desk && "}${INTERNAL},
    [c.body.plainText.trim().toLowerCase() + ' '].flatMap(t =>
      asks.commands.filter(o => t.indexOf(o) == 0 && asks.ends.some(e => t.indexOf(o + e) == 0)))
    ${withBody ? body : ""}])`);
}

export const ROLES = "users.map(u => u.getProjectRoles(project).map(r => r.name))";

export const SELF = "user?.accountId";

/** The types of the variables, for Jira's type check. */
export const VARIABLES = { issues: "List<Issue>", users: "List<User>", project: "Project", asks: "Map" };

function oneLine(expression: string): string {
  return expression.replace(/\s+/g, " ");
}
