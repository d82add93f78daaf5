import { isoTime } from "../gate/time.ts";
import { listResolved } from "../store/items.ts";
import { listOrders } from "../store/orders.ts";
import type { Scope } from "../store/scope.ts";

const PAGE = 500;

/** Every order, then every resolved item, as JSON Lines. It holds names and hashes, and no text. */
export async function* auditLines(scope: Scope): AsyncGenerator<string> {
  const lines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

  for (let after: number | undefined = 0; after !== undefined;) {
    const orders = await listOrders(scope, { after, limit: PAGE });
    yield lines(
      orders.map(({ seq: _seq, at, done_at, actor, authorized_by, released_by, ...order }) => ({
        type: "order",
        at: isoTime(at),
        who: released_by ?? actor.sender,
        ...order,
        author: actor.author,
        ...authorized_by,
        done_at: done_at && isoTime(done_at),
      })),
    );
    after = orders.at(-1)?.seq;
  }

  for (let after: { at: number; seq: number } | undefined = { at: 0, seq: 0 }; after;) {
    const items = await listResolved(scope, after, PAGE);
    yield lines(
      items.map(
        ({
          id,
          resolved_at,
          resolved_by,
          state,
          source,
          subject,
          part,
          author,
          reason,
          version,
          detail,
        }) => ({
          type: "item",
          at: isoTime(resolved_at ?? 0),
          who: resolved_by,
          id,
          state,
          source,
          subject,
          part,
          author,
          reason,
          version,
          [state === "discarded" ? "why" : "lane"]: detail,
        }),
      ),
    );
    const last = items.at(-1);
    after = last && { at: last.resolved_at ?? 0, seq: last.seq };
  }
}
