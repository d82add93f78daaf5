import fc from "fast-check";
import { Malformed } from "../../src/gate/errors.ts";
import { parseBody, readDelivery, receiveHook } from "../../src/sources/read-delivery.ts";
import { HOOK_TYPES, samplePayload, signHook, type HookType } from "../support/hooks.ts";

const now = Date.parse("2026-03-01T12:00:00Z");
const secret = "right-secret";
const REFUSED = { refused: expect.any(String) };
type Request = ReturnType<typeof signHook>;

const sample = (type: HookType) => samplePayload(type, { now });
const sign = (type: HookType, signing: Parameters<typeof signHook>[2] = {}) =>
  signHook(type, secret, { now, ...signing });
const receive = (type: HookType, request: Request) =>
  receiveHook({ type, source: "mine", secret, now, ...request });

function deliver(type: HookType, request = sign(type)) {
  const result = receive(type, request);
  if (!("delivery" in result)) throw new Error(JSON.stringify(result));
  return result.delivery;
}

function withHeaders({ headers, body }: Request, more: Record<string, string>): Request {
  return { headers: { ...headers, ...more }, body };
}

describe.each(HOOK_TYPES)("%s", (type) => {
  test("a signed request becomes a delivery that holds no credential", () => {
    const request = sign(type);
    const delivery = deliver(type, request);
    expect(delivery).toMatchObject({ source: "mine", type, at: now, raw: { size: request.body.length } });
    expect(JSON.stringify(delivery)).not.toMatch(/right-secret|verification-token|signature|authorization/);
  });

  test("a wrong or missing signature is refused before the body is parsed", () => {
    const forged = signHook(type, "wrong-secret", { now, payload: "{" });
    expect(receive(type, forged)).toEqual(REFUSED);
    expect(receive(type, { headers: {}, body: sign(type).body })).toEqual(REFUSED);
  });

  test("signed, broken JSON is malformed", () => {
    expect(() => receive(type, sign(type, { payload: "{" }))).toThrow(Malformed);
  });

  test("any value in any field is read or refused, and keys and ids stay plain", () => {
    const paths = (value: any): string[][] =>
      Object.entries(Object(value) === value ? value : {}).flatMap(([key, inner]) => [
        [key],
        ...paths(inner).map((path) => [key, ...path]),
      ]);
    const odd = fc.oneof(fc.jsonValue(), fc.constantFrom("a\0b", "[x](y) @ada", "x".repeat(999), 1e300, -1));
    const property = fc.property(fc.constantFrom(...paths(sample(type))), odd, (path, value) => {
      const payload = sample(type);
      path.slice(0, -1).reduce((parent, key) => parent[key], payload)[path.at(-1)!] = value;
      let result;
      try {
        result = receive(type, sign(type, { payload }));
      } catch (error) {
        return error instanceof Malformed;
      }
      if (!("delivery" in result)) return true;
      const { id, kind, thread, at, subject } = result.delivery;
      const shown = [id, kind, thread, subject.key, subject.repo, subject.url, subject.action];
      return Number.isSafeInteger(at) && shown.every((field) => /^[\w.:/#-]{0,300}$/.test(field ?? ""));
    });
    expect(fc.check(property, { seed: 2, numRuns: 400 }).counterexample).toBeNull();
  });
});

test.each(["gitea", "cairn", "stripe", "slack"] as const)(
  "%s refuses a body changed after signing",
  (type) => {
    const { headers, body } = sign(type);
    expect(receive(type, { headers, body: Buffer.concat([body, Buffer.from(" ")]) })).toEqual(REFUSED);
  },
);

describe.each(["cairn", "stripe", "slack"] as const)("%s's signed time and id", (type) => {
  test("300 seconds either way pass, and 301 do not", () => {
    const passes = (seconds: number) =>
      "delivery" in receive(type, sign(type, { now: now + seconds * 1000 }));
    expect([-301, -300, 300, 301].map(passes)).toEqual([false, true, true, false]);
  });

  test("a retry has the event's fingerprint, and another event has another", () => {
    const payload = sample(type);
    const { fingerprint } = deliver(type, sign(type, { payload }));
    expect(deliver(type, sign(type, { payload: { ...payload, attempt: 2 } })).fingerprint).toBe(fingerprint);
    expect(deliver(type).fingerprint).not.toBe(fingerprint);
  });
});

describe("gitea", () => {
  const { issue, repository, sender } = sample("gitea");
  const pull_request = { ...issue, user: { id: 8, login: "newcomer" }, head: { sha: "b".repeat(40) } };
  const send = (event: string, fields: object) =>
    sign("gitea", { event, payload: { repository, sender, ...fields } });
  const review = { type: "pull_request_review_rejected", content: "/Fix this" };

  test("a label event by itself names no label", () => {
    expect(deliver("gitea", send("issues", { action: "label_updated", issue }))).toMatchObject({
      thread: "mine:3:12",
      subject: { type: "issue", action: "label_updated", label: null, key: "gitea:acme/widgets#12" },
    });
  });

  test("a review's author is its sender", () => {
    expect(
      deliver("gitea", send("pull_request_rejected", { action: "reviewed", pull_request, review })),
    ).toMatchObject({
      kind: "pull_request_review",
      subject: { action: "submitted", command: "/fix" },
      texts: [{ author: { login: "newcomer" } }, { body: "/Fix this", author: { login: "ada" } }],
      raw: { payload: { review } },
    });
  });

  test.each(["pull_request", "pull_request_approved", "issues", ""])(
    "a rejection sent as %j is malformed",
    (event) => {
      expect(() => receive("gitea", send(event, { action: "reviewed", pull_request, review }))).toThrow(
        Malformed,
      );
    },
  );

  test("a comment on a pull request, which carries both, reads only as a comment", () => {
    const comment = { id: 5, body: "Hi", user: sender };
    const fields = { action: "created", issue: { ...issue, pull_request: {} }, pull_request, comment };
    expect(deliver("gitea", send("issue_comment", fields)).subject.type).toBe("pull_request");
    expect(() => receive("gitea", send("pull_request", fields))).toThrow(Malformed);
  });

  test("a push is an edit, and so is a new base branch", () => {
    const edits = (fields: object) =>
      deliver("gitea", send("pull_request", { pull_request, review: null, ...fields })).texts[0].edits.length;
    expect(edits({ action: "synchronized" })).toBe(1);
    expect(edits({ action: "edited", changes: { ref: { from: "main" } } })).toBe(1);
  });

  test.each([{ private: true }, { internal: true }, { owner: { visibility: "limited" } }])(
    "%j is private",
    (flags) => {
      expect(
        deliver("gitea", send("issues", { issue, repository: { ...repository, ...flags } })).private,
      ).toBe(true);
    },
  );

  test("a push event is answered and goes no further", () => {
    expect(receive("gitea", send("push", {}))).toEqual({ reply: { ignored: "not an intake event" } });
  });
});

describe("cairn", () => {
  test("the actor id is sender and author", () => {
    const actor = { login: "ada", id: "ada" };
    expect(deliver("cairn")).toMatchObject({
      kind: "artifact.created",
      sender: actor,
      subject: { type: "artifact", action: "created" },
      texts: [{ author: actor, title: "The export fails", format: "plain" }],
    });
  });

  test("on_behalf_of never counts", () => {
    const payload = sample("cairn");
    delete payload.data.actor_id;
    const { raw: _, ...facts } = deliver("cairn", sign("cairn", { payload }));
    expect(facts.sender).toBeNull();
    expect(JSON.stringify(facts)).not.toContain("grace");
  });

  test("an event without a time is refused", () => {
    expect(receive("cairn", sign("cairn", { payload: { ...sample("cairn"), created_at: null } }))).toEqual(
      REFUSED,
    );
  });
});

describe("generic", () => {
  test.each([
    [{ title: "T", body: "B", sender: { login: "ada" } }, "T", "B"],
    [{ text: "B" }, "", "B"],
    [{ title: "T", body: { a: 1 } }, "T", '{"title":"T","body":{"a":1}}'],
  ])("%j has no actor, and this text", (payload, title, body) => {
    const delivery = deliver("generic", sign("generic", { payload }));
    expect(delivery).toMatchObject({ sender: null, texts: [{ title, body, author: null }] });
  });

  test("the same body is a new event, unless its Idempotency-Key is the same too", () => {
    const prints = (...keys: string[]) =>
      new Set(
        keys.map(
          (key) => deliver("generic", withHeaders(sign("generic"), { "idempotency-key": key })).fingerprint,
        ),
      );
    expect([prints("", "").size, prints("a", "a").size, prints("a", "b").size]).toEqual([2, 1, 2]);
  });

  test("a saved body reads the same each time", () => {
    const { body } = sign("generic");
    const saved = { source: "mine", kind: "alert", id: "", headers: {}, body, payload: parseBody(body), now };
    expect(readDelivery({ type: "generic", ...saved })).toEqual(readDelivery({ type: "generic", ...saved }));
  });

  test.each([
    ["alert.fired", "alert.fired"],
    ["<b>", "event"],
  ])("X-Event-Type %j is the kind %j", (name, kind) => {
    expect(deliver("generic", withHeaders(sign("generic"), { "x-event-type": name })).kind).toBe(kind);
  });
});

describe("stripe", () => {
  test("the text names the object and holds no customer data", () => {
    const { raw: _, ...facts } = deliver("stripe");
    expect(facts.texts[0].body).toBe("invoice.payment_failed in_1");
    expect(JSON.stringify(facts)).not.toContain("buyer@");
  });

  test("any v1 signature will do, and no other scheme", () => {
    const request = sign("stripe");
    const [time, good = ""] = request.headers["stripe-signature"]!.split(",");
    const sent = (list: string) => receive("stripe", withHeaders(request, { "stripe-signature": list }));
    expect(sent(`${time},v1=${"0".repeat(64)},${good},v0=1`)).toHaveProperty("delivery");
    expect(sent(`${time},${good.replace("v1", "v0")}`)).toEqual(REFUSED);
    expect(sent(`t=${now / 1000 + 1},${good}`)).toEqual(REFUSED);
  });
});

describe("slack", () => {
  test("the handshake is answered, if it is signed", () => {
    const payload = { type: "url_verification", challenge: "abc" };
    expect(receive("slack", sign("slack", { payload }))).toEqual({ reply: { challenge: "abc" } });
    expect(receive("slack", signHook("slack", "wrong-secret", { now, payload }))).toEqual(REFUSED);
  });

  test("a rate-limit notice is no delivery", () => {
    expect(receive("slack", sign("slack", { payload: { type: "app_rate_limited" } }))).toHaveProperty(
      "reply.ignored",
    );
  });

  test("a message is private, has no actor, and shares a thread with its edit", () => {
    const payload = sample("slack");
    const message = deliver("slack", sign("slack", { payload }));
    expect(message).toMatchObject({
      kind: "app_mention",
      private: true,
      sender: null,
      texts: [{ body: "The export fails" }],
    });
    const event = { type: "message", subtype: "message_changed", channel: "C1", ts: "9.9" };
    const changed = {
      ...sample("slack"),
      event: { ...event, message: { ts: payload.event.ts, text: "New" } },
    };
    expect(deliver("slack", sign("slack", { payload: changed }))).toMatchObject({
      thread: message.thread,
      texts: [{ body: "New" }],
    });
  });
});
