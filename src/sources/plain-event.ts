import { sha256 } from "../gate/names.ts";
import type { Account, Subject } from "../gate/types/delivery.ts";
import { toWord, type Reading, type Verified } from "./source.ts";

/** What a source that is no forge tells of an event. */
interface PlainEvent {
  /** Equal for replays of the event. */
  id: string;
  kind: string;
  at: number | undefined;
  /** What the event is about, if several events can be about it. */
  about?: string | undefined;
  title: string;
  body: string;
  actor?: Account | null;
  subject?: Partial<Pick<Subject, "type" | "action" | "url">>;
}

export function readPlainEvent({ type, source, now }: Verified, event: PlainEvent): Reading {
  const { id, kind, at = now, title, body, actor = null } = event;
  const name = toWord(event.about || id);
  return {
    id,
    fingerprint: sha256(id),
    kind,
    at,
    thread: `${source}:${name}`,
    subject: {
      type: "event",
      action: null,
      key: `${type}:${name}`,
      repo: null,
      number: null,
      url: null,
      title: title || null,
      label: null,
      command: null,
      ...event.subject,
    },
    sender: actor,
    texts: [{ part: "head", format: "plain", title, body, headSha: null, author: actor, at, edits: [] }],
    private: false,
    ends: false,
  };
}
