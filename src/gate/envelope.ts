import { ownText } from "./history.ts";
import type { Actor, Release } from "./types/decision.ts";
import type { Delivery } from "./types/delivery.ts";

const LABEL_ACTIONS = new Set<string | null>(["labeled", "unlabeled", "label_updated", "label_cleared"]);

/** What a rule sees as `.`. */
export function buildEnvelope(delivery: Delivery, actor: Actor, release: Release | null): object {
  const { headers, size, payload } = delivery.raw;
  const signed = delivery.type !== "generic" && delivery.type !== "jira";
  return {
    source: delivery.type,
    webhook_id: delivery.source,
    kind: delivery.kind,
    verified: signed,
    trust_mode: signed ? "signed" : "token",
    headers,
    content_type: headers["content-type"] ?? "application/json",
    size,
    payload,
    issue:
      delivery.kind === "issues" && ["github", "gitea"].includes(delivery.type) ? issueOf(delivery) : null,
    artifact: delivery.type === "cairn" ? artifactOf(payload) : null,
    subject: delivery.subject,
    actor,
    release,
  };
}

function issueOf(delivery: Delivery): object {
  const { action, repo, number, title, url, label, key } = delivery.subject;
  const issue = member(delivery.raw.payload, "issue");
  const labels = member(issue, "labels");
  const text = ownText(delivery);
  return {
    provider: delivery.type,
    action,
    event_type: delivery.raw.headers["x-gitea-event-type"] ?? delivery.kind,
    repo,
    number,
    title,
    url,
    state: member(issue, "state"),
    author: text.author?.login ?? null,
    sender: delivery.sender?.login ?? null,
    labels: Array.isArray(labels) ? labels.flatMap((each) => member(each, "name") ?? []) : [],
    label,
    label_event: LABEL_ACTIONS.has(action),
    body_size: Buffer.byteLength(text.body),
    key,
  };
}

function artifactOf(payload: unknown): object {
  const data = member(payload, "data");
  const id = member(data, "id");
  return Object.assign({}, data, {
    event_id: member(payload, "event_id"),
    kind: member(payload, "kind"),
    created_at: member(payload, "created_at"),
    handle: typeof id === "string" ? `mcp://cairn/${id}` : null,
  });
}

function member(value: unknown, key: string): unknown {
  return typeof value === "object" && value !== null ? (Reflect.get(value, key) ?? null) : null;
}
