import { z } from "zod";
import type { Comment, Entry } from "./activity.ts";
import { type Jira, parseAnswer } from "./client.ts";
import type { Issue } from "./fields.ts";

export type Change = {
  /** The history entry or comment, named within its issue. */
  origin: string;
  /** Tells apart the changes of one history entry. */
  part: string;
  at: number;
  by: string | null;
} & (
  | { kind: "opened" | "edited" | "closed" | "reopened" }
  | { kind: "label_changed"; label: string; action: "added" | "removed" }
  | { kind: "comment_added"; comment: Comment }
);

const statuses = z.array(z.object({ id: z.string(), statusCategory: z.object({ key: z.string() }) }));

/** The ids of the statuses in the category "done". */
export async function readDoneStatuses(jira: Jira): Promise<Set<string>> {
  const all = parseAnswer(statuses, await jira.workflowStatuses.getStatuses(), "the statuses");
  return new Set(all.filter((status) => status.statusCategory.key === "done").map((status) => status.id));
}

export function touches(entry: Entry, field: string): boolean {
  return entry.items.some(([id]) => id === field);
}

/** The history holds only the allowed fields and these two. */
export function editedFields(entry: Entry): string[] {
  return entry.items.flatMap(([id]) => (id && id !== "status" && id !== "project" ? id : []));
}

/** What happened to an issue from `since` on, oldest first. */
export async function listChanges(
  { issue, history, comments }: { issue: Issue; history: Entry[]; comments: Comment[] },
  since: number,
  doneStatuses: () => Promise<Set<string>>,
): Promise<Change[]> {
  const isDone = async (status: string | null = null) =>
    status === issue.status ? issue.category === "done" : (await doneStatuses()).has(status ?? "");

  const changes: Change[] = [];
  if (issue.created >= since) {
    changes.push({ kind: "opened", origin: "issue", part: "", at: issue.created, by: issue.creator });
  }
  for (const entry of history.filter(({ at }) => at >= since)) {
    const base = { origin: `h${entry.id}`, at: entry.at, by: entry.by };
    if (editedFields(entry).some((id) => id !== "labels"))
      changes.push({ ...base, kind: "edited", part: "" });
    const [, had, has] = entry.items.find(([id]) => id === "labels") ?? [];
    for (const [action, labels] of [
      ["removed", labelsOnlyIn(had, has)],
      ["added", labelsOnlyIn(has, had)],
    ] as const) {
      for (const [index, label] of labels.entries()) {
        changes.push({ ...base, kind: "label_changed", part: `${action} ${index}`, label, action });
      }
    }
    const [moved, from, to] = entry.items.find(([id]) => id === "status") ?? [];
    if (moved && (await isDone(from)) !== (await isDone(to))) {
      changes.push({ ...base, kind: (await isDone(to)) ? "closed" : "reopened", part: "status" });
    }
  }
  for (const comment of comments) {
    const { id, at, by } = comment;
    changes.push({ kind: "comment_added", origin: `c${id}`, part: "", at, by, comment });
  }
  return changes.sort((a, b) => a.at - b.at);
}

/** A history item holds the whole list, separated by spaces. */
function labelsOnlyIn(list?: string | null, other?: string | null): string[] {
  const others = new Set(other?.split(" "));
  return [...new Set(list?.split(" "))].filter((label) => label && !others.has(label)).sort();
}
