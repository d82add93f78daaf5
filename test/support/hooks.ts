import { createHmac, randomUUID } from "node:crypto";

// Signed requests for POST /hooks/OWNER/SOURCE, as each source sends them.

export const HOOK_TYPES = ["gitea", "cairn", "generic", "stripe", "slack"] as const;
export type HookType = (typeof HOOK_TYPES)[number];

interface Sample {
  /** The time of the event and of its signature, in epoch milliseconds. */
  now?: number;
  /** The Gitea login or Cairn actor id. */
  actor?: string;
  text?: string;
}

/** A new event each call. */
export function samplePayload(type: HookType, sample: Sample = {}): any {
  const { now = Date.now(), actor = "ada", text = "The export fails" } = sample;
  const id = randomUUID().replaceAll("-", "");
  const time = new Date(now).toISOString();
  const seconds = Math.floor(now / 1000);
  const user = { id: 7, login: actor, username: actor };
  return {
    gitea: {
      action: "opened",
      number: 12,
      issue: {
        id: parseInt(id.slice(0, 8), 16),
        number: 12,
        html_url: "https://git.example.com/acme/widgets/issues/12",
        user,
        title: "Export",
        body: text,
        labels: [],
        state: "open",
        created_at: time,
        updated_at: time,
        pull_request: null,
      },
      repository: {
        id: 3,
        owner: { login: "acme", visibility: "public" },
        name: "widgets",
        full_name: "acme/widgets",
        private: false,
        internal: false,
      },
      sender: user,
      commit_id: "",
    },
    cairn: {
      kind: "artifact.created",
      event_id: id,
      created_at: time,
      data: {
        id: id.slice(0, 8),
        title: text,
        url: `https://cairn.example.com/${id.slice(0, 8)}`,
        share_type: "markdown",
        channel: "mcp",
        model: "example-model",
        actor_id: actor,
        on_behalf_of: "grace",
        tags: ["handoff"],
        expires_at: null,
      },
    },
    generic: { title: "Alert", body: text },
    stripe: {
      id: `evt_${id}`,
      object: "event",
      type: "invoice.payment_failed",
      created: seconds,
      data: { object: { id: "in_1", object: "invoice", customer_email: "buyer@example.com" } },
    },
    slack: {
      token: "verification-token",
      type: "event_callback",
      team_id: "T1",
      event_id: `Ev${id}`,
      event_time: seconds,
      event: {
        type: "app_mention",
        user: "U1",
        channel: "C1",
        ts: `${seconds}.${parseInt(id.slice(0, 4), 16)}`,
        text,
      },
    },
  }[type];
}

interface Signing extends Sample {
  /** In place of the sample. A string is sent as it is. */
  payload?: unknown;
  /** Gitea's event name. */
  event?: string;
}

export function signHook(type: HookType, secret: string, signing: Signing = {}) {
  const { now = Date.now(), payload = samplePayload(type, signing), event = "issues" } = signing;
  const body = Buffer.from(typeof payload === "string" ? payload : JSON.stringify(payload));
  const seconds = Math.floor(now / 1000);
  const mac = (prefix = "") => createHmac("sha256", secret).update(prefix).update(body).digest("hex");
  const delivery = randomUUID();
  const signed: Record<HookType, Record<string, string>> = {
    gitea: {
      "x-gitea-event": event,
      "x-gitea-delivery": delivery,
      "x-gitea-signature": mac(),
      "x-github-event": event,
      "x-github-delivery": delivery,
      "x-hub-signature-256": `sha256=${mac()}`,
    },
    cairn: { "x-cairn-signature": `sha256=${mac()}` },
    generic: { authorization: `Bearer ${secret}` },
    stripe: { "stripe-signature": `t=${seconds},v1=${mac(`${seconds}.`)}` },
    slack: { "x-slack-request-timestamp": `${seconds}`, "x-slack-signature": `v0=${mac(`v0:${seconds}:`)}` },
  };
  const headers: Record<string, string> = { "content-type": "application/json", ...signed[type] };
  return { headers, body };
}
