import { isWaitedFor } from "../gate/attention.ts";
import { DAY } from "../gate/time.ts";
import type { Item } from "../gate/types/history.ts";
import type { ItemRow } from "../store/items.ts";
import { listOrders } from "../store/orders.ts";
import type { Scope } from "../store/scope.ts";

/** Someone who waits on a thread. They are mentioned once for each `since`. */
export interface Waiter {
  login: string;
  since: number;
  why: "request" | "answer";
}

/** A bot reads no mention, and another source's name may be a stranger's on GitHub. */
const PERSON = /^[\w-]+$/;

/** Who asked for the work that the held items stand for, or answer. */
export async function whoWaits(scope: Scope, rows: ItemRow[], shown: Item[]): Promise<Waiter[]> {
  const waited = rows.filter(({ attention }) => isWaitedFor(attention));
  const held = waited.filter(({ state }) => state === "held");
  const answer = held.find(({ attention }) => attention === "answer");
  const asked = answer && (await lastAsker(scope, answer.thread));
  const since = startOfWait(waited, asked?.at ?? 0);
  const waiters = new Map<string, Waiter>();
  const add = (login: string | null, waiter: Omit<Waiter, "login">) =>
    login && PERSON.test(login) && waiters.set(login, { login, ...waiter });

  if (asked) add(asked.login, { since, why: "answer" });
  for (const { id, attention, reason, at } of held) {
    const item = attention === "request" && shown.find((each) => each.id === id);
    // Someone who asks again, and is stopped again, must hear that too.
    if (item) add(askerOf(item), { since: reason === "changed_during_review" ? at : since, why: "request" });
  }
  return [...waiters.values()];
}

/** The GitHub login of whoever made the request that the item stands for, if they are trusted. */
export function askerOf({ facts, actor, releasedBy }: Item): string | null {
  if (releasedBy !== undefined) return releasedBy;
  return facts.type === "github" && actor.sender_trusted ? actor.sender : null;
}

/**
 * Since when the thread has needed someone without a break. Its author can end an answer's review at will, as by
 * closing the thread. So for a day that is no break, unless someone has `askedAt` a later time.
 */
function startOfWait(rows: ItemRow[], askedAt: number): number {
  let [start, end, ignoredUntil] = [0, -Infinity, 0];
  for (const { at, attention, resolved_at, resolved_by } of rows) {
    const goesOn = attention === "answer" && at < ignoredUntil && (askedAt < start || askedAt > at);
    if (at > end && !goesOn) start = at;
    end = Math.max(end, resolved_at ?? Infinity);
    ignoredUntil = resolved_by?.startsWith("human:") ? 0 : end + DAY;
  }
  return start;
}

/** Who made the last order that left, and when. A classifier waits for no answer, so its orders do not count. */
async function lastAsker(scope: Scope, thread: string) {
  const last = (await listOrders(scope, { thread })).findLast(
    ({ content_sha256, released_by }) => content_sha256 && !released_by?.startsWith("classifier:"),
  );
  if (!last) return undefined;
  const sender = last.source === "github" ? last.actor.sender : null;
  return { login: last.released_by?.replace("human:", "") ?? sender, at: last.at };
}
