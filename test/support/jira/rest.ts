import { type Comment, type Entry, formatTime, type Issue, type Site, statusNamed } from "./site.ts";

/** Issues in the shapes of Jira's REST API, with all that comes along unasked. */
export function restShapes(site: Site) {
  const user = (accountId: string | null) => {
    const { displayName, emailAddress } = site.users.get(accountId ?? "") ?? {};
    return accountId && { accountId, displayName, emailAddress, timeZone: "Asia/Kolkata" };
  };
  const document = (text: string | null) =>
    text && { type: "doc", version: 1, content: [{ type: "paragraph", content: [{ type: "text", text }] }] };
  const comment = ({ id, author, created, updated, body, internal }: Comment) => ({
    id: String(id),
    author: user(author),
    body: document(body),
    created: formatTime(created),
    updated: formatTime(updated),
    jsdPublic: !internal,
  });
  const entry = ({ id, author, created, items }: Entry) => ({
    id: String(id),
    author: user(author),
    created: formatTime(created),
    items,
  });
  const issue = (found: Issue, names = ["*all"], expand = "") => {
    const { fields } = found;
    const status = statusNamed(fields.status);
    const all = {
      ...fields,
      description: document(fields.description),
      issuetype: { name: fields.issuetype },
      priority: fields.priority && { name: fields.priority },
      project: { id: String(site.projectId(fields.project)), key: fields.project },
      status: { id: status.id, name: status.name, statusCategory: { key: status.category } },
      created: formatTime(found.created),
      updated: formatTime(found.updated),
      creator: user(found.creator),
      reporter: user(found.creator),
      comment: { comments: found.comments.map(comment) },
    };
    const chosen = Object.entries(all).filter(([name]) => names.includes(name) || names.includes("*all"));
    return {
      id: String(found.id),
      ...(chosen.length > 0 && { key: found.key, fields: Object.fromEntries(chosen) }),
      ...(expand.includes("changelog") && { changelog: { histories: found.history.map(entry) } }),
    };
  };
  return { user, comment, entry, issue };
}
