import type { Subject } from "../gate/types/delivery.ts";
import { code } from "../text/inert.ts";
import { query } from "./client.ts";
import { keepComment } from "./keep-comment.ts";
import { markerOf, type Place } from "./markers.ts";

// An agent's answer is a comment of ours: a marker that names the lane, a line that says whose it is, and its text.

interface Answer {
  order: string;
  lane: string;
  /** Made harmless. */
  text: string;
  cut: boolean;
  triedSince: number;
}

const COMMENT_ID = "query($id: ID!) { node(id: $id) { ... on DiscussionComment { databaseId } } }";

/** Posts it once. Resolves to the id of its part, or null if the thread does not take it. */
export async function postAnswer(
  place: Place,
  thread: { type: Subject["type"]; number: number },
  { order, lane, text, cut, triedSince }: Answer,
): Promise<string | null> {
  const lead = `**The ${code(lane)} agent answers.** Nobody has reviewed this${cut ? ", and only its start fits here" : ""}.`;
  const wanted = { marker: `answer:${lane}:${order}`, body: `${lead}\n\n${text}`, known: null, triedSince };
  const id = await keepComment(place, thread, { ...wanted, final: true });
  if (id === null || thread.type !== "discussion") return id && `comment:${id}`;
  const { node } = await query<{ node: { databaseId: number } | null }>(place.client, COMMENT_ID, { id });
  return node && `comment:${node.databaseId}`;
}

/** The lane and the agent's own words, if this comment of ours is an answer. */
export function readAnswer(comment: string): { lane: string; body: string } | undefined {
  const [kind, lane] = markerOf(comment)?.split(":") ?? [];
  return kind === "answer" && lane ? { lane, body: comment.replace(/^(?:.*\r?\n){3}/, "") } : undefined;
}
