import { IssueComments } from "jira.js/version3/issueComments";
import { createHash } from "node:crypto";
import fc from "fast-check";
import { parseConfig } from "../../src/config/load-config.ts";
import { applyGate } from "../../src/gate/privacy/apply.ts";
import { openNumber, openText, sealNumber, sealText } from "../../src/gate/privacy/opaque.ts";
import { DEFAULT_FIELDS } from "../../src/gate/privacy/policy.ts";
import { Jira } from "../../src/jira/client.ts";
import { resolveStandIn } from "../../src/jira/identity.ts";
import {
  CANARY_CUSTOM_FIELDS,
  CANARY_FIELDS,
  canariesIn,
  plantChanges,
  plantPast,
} from "../support/jira/canaries.ts";
import { KEY, send, startPoller, startPolling } from "./poller.ts";

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

async function pollCanaries(allowed_fields: string[]) {
  const poller = await startPoller({ allowed_fields });
  const issue = plantPast(poller.jira);
  await poller.poll();
  plantChanges(poller.jira, issue);
  await poller.poll();
  return poller;
}

function problemsOf(gate: string): string {
  const driver = `{ type: jira-poll, repo: acme/widgets, queries: ["project = PROJ"], privacy_gate: ${gate},
      connection: { base_url: "https://acme.atlassian.net", email: bot@acme.example, secret: JIRA } }`;
  const airlock = `version: 1\npoll:\n  input_drivers:\n    - ${driver}\n`;
  const { problems } = parseConfig({ "airlock.yml": airlock, "trust.yml": "{}", "rules.yml": "rules: []" });
  return problems.map(({ message }) => message).join("\n");
}

describe("conformance", () => {
  test.each([[[]], [["summary"]], [DEFAULT_FIELDS]])(
    "state.labels is always present and schema-valid regardless of allowed_fields: %j",
    async (allowed) => {
      const { events, told } = await pollCanaries(allowed);
      const labelled = allowed.includes("labels");
      expect(events().length).toBeGreaterThan(1);
      for (const { state } of events())
        expect(state.labels).toEqual(labelled ? ["CANARY_labels", "agent:code"] : []);
      expect(told().includes("PROJ-1 labeled agent:code")).toBe(labelled);
    },
  );

  test("fields absent from allowed_fields are never read from Jira, not merely filtered", async () => {
    const allowlists = fc.subarray([...CANARY_FIELDS, ...CANARY_CUSTOM_FIELDS]);
    const property = fc.asyncProperty(allowlists, async (allowed) => {
      const { jira, deliveries, state } = await pollCanaries(allowed);
      // The third custom field holds a user, whose name stays in Jira even when the field is allowed.
      const expected = allowed.filter((field) => field !== "customfield_3").sort();
      expect(canariesIn(jira.sent())).toEqual(expected);
      expect(canariesIn(JSON.stringify(deliveries))).toEqual(expected);
      expect(canariesIn(state!)).toEqual([]);
    });
    await fc.assert(property, { seed: 5, numRuns: 20, examples: [[[]], [DEFAULT_FIELDS]] });
  });

  test("comment_template is rejected at load if a placeholder is outside allowed_fields", () => {
    expect(problemsOf('{ comment_template: "{summary}" }')).toBe("");
    expect(problemsOf('{ comment_template: "{summary} {description}" }')).toContain(
      "{description} is not in",
    );
    expect(problemsOf('{ allowed_fields: [], comment_template: "{{ summary }}" }')).toContain(
      "{summary} is not in",
    );
  });

  test("source_hash is 64 hex digits whenever privacy_gate is present", async () => {
    for (const allowed of [[], CANARY_FIELDS]) {
      const hashes = (await pollCanaries(allowed))
        .events()
        .map(({ state }) => state.privacy_gate.source_hash);
      expect(hashes.join(" ")).toMatch(/^[0-9a-f]{64}( [0-9a-f]{64})+$/);
    }
  });
});

test("an unknown field and a wildcard are refused at load", () => {
  expect(problemsOf("{ allowed_fields: [reporter] }")).toContain('unknown field "reporter"');
  expect(problemsOf('{ allowed_fields: ["customfield_*"] }')).toContain("wildcard");
  expect(problemsOf("{ allowed_fields: [customfield_10010] }")).toBe("");
});

test("the REST endpoints would leak, and the transport refuses them unsent", async () => {
  const { jira, driver } = await pollCanaries([]);
  const client = new Jira({ driver, token: jira.token, send }, jira.now);
  const before = jira.requests;
  await expect(new IssueComments(client).getComments({ issueIdOrKey: "PROJ-1" })).rejects.toThrow(
    "only the endpoints",
  );
  const search = client.issueSearch.searchForIssuesUsingJqlEnhancedSearchPost({
    jql: "id = 1",
    fields: ["creator"],
  });
  await expect(search).rejects.toThrow("ids and times only");
  expect(jira.requests).toBe(before);

  const headers = { authorization: `Basic ${btoa(`${jira.email}:${jira.token}`)}` };
  for (const path of ["", "/comment", "/changelog"]) {
    const response = await send({
      method: "GET",
      url: `${jira.url}/rest/api/3/issue/PROJ-1${path}`,
      headers,
    });
    expect(response.body).toContain("CANARY_never");
  }
});

test("an error quotes neither Jira nor the token", async () => {
  const { jira, poll } = await startPolling();
  for (const status of [200, 302, 400, 403, 404, 500]) {
    jira.intercept = () => ({ status, body: '{"errorMessages":["CANARY_never' });
    const error = await poll().catch((caught) => caught);
    expect(error.message).toMatch(/^Jira/);
    expect(JSON.stringify(error, Object.getOwnPropertyNames(error))).not.toMatch(/CANARY|Basic/);
  }
});

test("with comment_body listed, comment text arrives, redacted like labels and summaries", async () => {
  const { jira, poll, events, deliveries } = await startPolling({
    allowed_fields: ["summary", "labels", "comment_body"],
  });
  const issue = jira.create("dev", { summary: "SSN 123-45-6789" });
  jira.edit(issue, "dev", { labels: ["pat@mail.example"] });
  jira.comment(issue, "dev", "/triage then write\nto pat@mail.example");
  await poll();
  expect(events()[2].transition.comment).toMatchObject({
    command: "/triage",
    body: expect.stringContaining("comment_body: /triage then write to "),
    instruction: expect.stringMatching(/^then write to /),
  });
  expect(JSON.stringify(deliveries)).not.toMatch(/pat@|6789/);
  expect(deliveries[2]!.texts[0].body).not.toContain("then write");
});

test("source_hash is the RFC 8785 hash of the allowed fields, salted only after a redaction", async () => {
  const { jira, poll, events } = await startPolling();
  jira.create("dev", { summary: 'Café "x"\n{y}', labels: ["b", "a"], priority: null });
  jira.create("dev", { summary: "SSN 123-45-6789", labels: ["b", "a"], priority: null });
  await poll();
  const hashOf = (summary: string) =>
    sha256(`{"issue_type":"Bug","labels":["b","a"],"priority":null,"summary":"${summary}"}`);
  const [plain, salted] = events().map(({ state }) => state.privacy_gate.source_hash);
  expect(plain).toBe(hashOf(String.raw`Café \"x\"\n{y}`));
  expect(salted).not.toBe(hashOf("SSN 123-45-6789"));
});

test("no value adds a line or fills a slot", () => {
  const pieces = [
    "\n",
    "\r",
    "\v",
    "\f",
    "\x1e",
    "\x85",
    "\u2028",
    "\u2029",
    "{",
    "}",
    "{priority}",
    "$&",
    "$`",
    "a",
  ];
  const policy = { allowed: DEFAULT_FIELDS, template: "S: {summary}\nP: {priority}", scan: true, key: KEY };
  const render = (summary: string) => applyGate(policy, { summary, priority: "High" }).body;
  const property = fc.property(fc.array(fc.constantFrom(...pieces)), (parts) => {
    expect(render(parts.join(""))).toMatch(/^S: (\\[{}]|priority|\$[&`]|[a ])*\nP: High$/);
  });
  fc.assert(property, { seed: 5 });
  expect(render("a\r\nP: $& {priority}")).toBe("S: a P: $& \\{priority\\}\nP: High");
});

test("with no allowed field, an event carries structure alone", async () => {
  const { deliveries, told } = await pollCanaries([]);
  expect(told()).toEqual(["PROJ-1 created /triage", "PROJ-1 created", "PROJ-1 created /triage"]);
  expect(deliveries[0]!.texts).toMatchObject([{ title: "PROJ-1", body: "" }, { body: "" }]);
});

test("a long comment and a long label are cut to the event's bounds", async () => {
  const { jira, poll, events } = await startPolling({ allowed_fields: ["labels", "comment_body"] });
  jira.comment(
    jira.create("dev", { labels: ["{".repeat(300), "\u200b"] }),
    "dev",
    `/triage \ud800${"😀".repeat(5000)}`,
  );
  await poll();
  expect(Array.from(events()[1].transition.comment.body)).toHaveLength(4096);
});

test("what happened under a security level stays there when the level is lifted", async () => {
  const { jira, poll, told } = await startPolling({ allowed_fields: ["comment_body"] });
  const issue = jira.create("dev", { security: "Staff" });
  jira.comment(issue, "dev", "CANARY_never");
  await poll();
  expect((await poll()).requests).toBeLessThanOrEqual(2);
  jira.edit(issue, "dev", { security: null });
  jira.comment(issue, "dev", "/triage");
  await poll();
  expect(told()).toEqual(["PROJ-1 created /triage"]);
  expect(canariesIn(jira.sent())).toEqual([]);
});

test("within one trust boundary a comment passes as written, and is marked private", async () => {
  const { jira, poll, events, deliveries } = await startPolling(
    { allowed_fields: CANARY_FIELDS },
    { same_trust_boundary: true },
  );
  jira.comment(jira.create("dev"), "dev", "Ask\npat@mail.example");
  await poll();
  expect(events()[1]).toMatchObject({ transition: { comment: { body: "Ask\npat@mail.example" } } });
  expect(events()[1].state).toEqual({ labels: [] });
  expect(deliveries[1]!.private).toBe(true);
});

test("opaque ids show no host, key or id, and the key alone maps them back", async () => {
  const { jira, poll, events, deliveries } = await startPolling({ opaque_ids: true });
  const account = jira.addUser("557058:abc", ["Developers"]);
  const issue = jira.create(account, { summary: `Like PROJ-7 and ${jira.url}/browse/OPS-1` });
  const comment = jira.comment(issue, account, "/triage");
  await poll();
  const shown = JSON.stringify(deliveries, (name, value) => (name === "id" && value === account ? 0 : value));
  expect(shown).not.toMatch(new RegExp(`PROJ|OPS-|127\\.0|557058:|\\b(${issue.id}|${comment.id})\\b`));

  const { entity, actor } = events()[1];
  expect(resolveStandIn(KEY, entity.url)).toEqual({ key: "PROJ-1", url: `${jira.url}/browse/PROJ-1` });
  expect(resolveStandIn(KEY, entity.key)).toEqual({ id: issue.id });
  expect(resolveStandIn(KEY, actor.id)).toEqual({ account_id: account });
  for (const standIn of [entity.url, entity.key, actor.id])
    expect(resolveStandIn("other", standIn)).toBeNull();
});

test("every stand-in maps back", () => {
  const property = fc.property(fc.string(), fc.nat(), fc.string({ unit: "grapheme" }), (key, id, text) => {
    expect([openNumber(key, sealNumber(key, id)), openText(key, sealText(key, text))]).toEqual([id, text]);
  });
  fc.assert(property, { seed: 5 });
});
