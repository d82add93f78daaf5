import fc from "fast-check";
import { boundaryOf, restsOf } from "../../src/gate/privacy/boundary.ts";
import { Jira } from "../../src/jira/client.ts";
import { verifyHash } from "../../src/jira/verify.ts";
import { runJql } from "../support/jira/jql.ts";
import type { Issue } from "../support/jira/site.ts";
import { KEY, send, startPoller, startPolling } from "./poller.ts";

const ALL = ["summary", "labels", "description", "comment_body"];

describe("an issue that leaves the queries", () => {
  const ways = [
    ["labels = public", { labels: [] }],
    ["labels = PUBLIC", { labels: ["SECRET"] }],
    ["project = PROJ", { project: "HR" }],
    ["project = PROJ AND status != Done", { status: "Done" }],
    ["project = PROJ AND NOT labels = private", { labels: ["public", "private"] }],
    ["component = Web", { components: [] }],
  ] as [string, object][];

  test.each(ways)("of `%s` brings no later text, and no later command", async (query, change) => {
    for (const pollsBetween of [true, false]) {
      const { jira, poll, told } = await startPolling({ allowed_fields: ALL }, { queries: [query] });
      const issue = jira.create("dev", { labels: ["public"], components: ["Web"] });
      await poll();
      jira.edit(issue, "dev", change);
      if (pollsBetween) await poll();
      jira.edit(issue, "dev", { summary: "SECRET", labels: [...issue.fields.labels, "SECRET2"] });
      jira.comment(issue, "dev", "/triage SECRET");
      jira.edit(issue, "dev", { status: "Done" });
      await poll();
      expect(jira.sent()).not.toContain("SECRET");
      expect(told().join()).not.toContain("/triage");
    }
  });

  test.each([false, true])(
    "brings none while the index still has it inside (fresh fields: %s)",
    async (fresh) => {
      const { jira, poll, told } = await startPolling({}, { queries: ["labels = public"] });
      jira.freshFields = fresh;
      const issue = jira.create("dev", { labels: ["public"] });
      jira.indexLag = 600_000;
      jira.edit(issue, "dev", { labels: [], summary: "SECRET" });
      await poll();
      expect([jira.sent().includes("SECRET"), told()]).toEqual([false, []]);
    },
  );

  test.each([1, 2, 3, 4, 5, 6, 7, 8, 9])(
    "brings none if it leaves at request %d of a cycle",
    async (step) => {
      const { jira, poll } = await startPolling({ allowed_fields: ALL }, { queries: ["labels = public"] });
      const issue = jira.create("dev", { labels: ["public", "old"] });
      jira.edit(issue, "dev", { labels: ["public"] });
      const comment = jira.comment(issue, "dev", "fine");
      let requests = 0;
      jira.intercept = () => {
        if (++requests !== step) return;
        jira.edit(issue, "dev", { labels: ["SECRET"], summary: "SECRET" });
        jira.editComment(issue, comment, "SECRET");
      };
      await poll();
      await poll();
      expect([requests > step, jira.sent().includes("SECRET")]).toEqual([true, false]);
    },
  );

  test("and comes back brings its present fields, but not what was said meanwhile", async () => {
    const { jira, poll, told, deliveries } = await startPolling(
      { allowed_fields: ALL },
      { queries: ["labels = public"] },
    );
    const issue = jira.create("dev", { labels: ["public"] });
    await poll();
    jira.comment(issue, "dev", "before");
    jira.edit(issue, "dev", { labels: ["SECRET"] });
    jira.comment(issue, "dev", "/triage SECRET");
    jira.edit(issue, "dev", { labels: ["public"] });
    jira.comment(issue, "dev", "after");
    await poll();
    expect(told().slice(1)).toEqual(
      ["created", "unlabeled public", "created /triage", "labeled public", "created"].map(
        (what) => `PROJ-1 ${what}`,
      ),
    );
    expect(deliveries.flatMap(({ texts }) => texts[1]?.body.split("\n").at(-1) ?? [])).toEqual(
      ["before", "", "after"].map((text) => `comment_body: ${text}`),
    );
    expect(jira.sent()).not.toContain("SECRET");
  });

  test("is not read by `verify` either", async () => {
    const { jira, driver, poll, events } = await startPolling({}, { queries: ["labels = public"] });
    const issue = jira.create("dev", { labels: ["public"] });
    await poll();
    jira.edit(issue, "dev", { labels: [], summary: "SECRET" });
    const claim = { issueId: issue.id, hash: events()[0].state.privacy_gate.source_hash, onComment: false };
    expect(await verifyHash(new Jira({ driver, token: jira.token, send }, jira.now), KEY, claim)).toBe(
      "unreadable",
    );
    expect(jira.sent()).not.toContain("SECRET");
  });
});

describe("an issue that comes into the queries brings nothing from before", () => {
  const bodies = (deliveries: any[]) => deliveries.flatMap(({ texts }) => texts[1]?.body ?? []);
  test("if the way in leaves no history", async () => {
    const { jira, poll, deliveries } = await startPolling(
      { allowed_fields: ["comment_body"] },
      { queries: ["watcher = poller AND status != Done"] },
    );
    const issue = jira.create("dev");
    for (const _ of ["the first time", "again"]) {
      jira.comment(issue, "dev", "SECRET");
      await poll();
      jira.setWatchers(issue, ["poller"]);
      jira.edit(issue, "dev", { priority: "High" });
      await poll();
      jira.comment(issue, "dev", "inside");
      await poll();
      jira.setWatchers(issue, []);
    }
    expect(jira.sent()).not.toContain("SECRET");
    expect(bodies(deliveries).filter((body) => body.endsWith("inside"))).toHaveLength(2);
  });

  test.each(["before", "after"])("if its history is stamped late, %s the first poll", async (when) => {
    const { jira, poll, deliveries } = await startPoller(
      { allowed_fields: ALL },
      { queries: ["labels = public"] },
    );
    jira.historyDelay = 5;
    if (when === "after") await poll();
    const issue = jira.create("dev", { labels: ["SECRET"] });
    jira.comment(issue, "dev", "SECRET");
    jira.edit(issue, "dev", { labels: ["public"] });
    await poll();
    jira.comment(issue, "dev", "inside");
    await poll();
    expect(jira.sent()).not.toContain("SECRET");
    expect(bodies(deliveries).at(-1)).toContain("inside");
  });

  test("if the index wrongly had it inside at the first poll", async () => {
    const { jira, poll } = await startPoller({ allowed_fields: ALL }, { queries: ["labels = public"] });
    jira.freshFields = true;
    const issue = jira.create("dev", { labels: ["public"] });
    jira.indexLag = 100_000;
    jira.edit(issue, "dev", { labels: [] });
    await poll();
    jira.indexLag = 0;
    jira.comment(issue, "dev", "SECRET");
    jira.edit(issue, "dev", { labels: ["public"] });
    await poll();
    expect(jira.sent()).not.toContain("SECRET");
  });
});

describe("an issue that is created, labelled and closed during an outage", () => {
  async function outage(query: string, fields = {}) {
    const poller = await startPolling({}, { queries: [query] });
    const { jira, wait, poll } = poller;
    wait(3600);
    const issue = jira.create("dev", { summary: "Brief", ...fields });
    jira.edit(issue, "dev", { labels: ["agent:code"] });
    jira.edit(issue, "dev", { status: "Done", resolution: "Fixed" });
    wait(3 * 86_400);
    await poll();
    await poll();
    return poller;
  }

  test.each([
    "project = PROJ AND status != Done",
    'project = PROJ and status in ("To Do", "In Progress") order by key',
    "statusCategory != Done",
    "resolution = Unresolved AND (project = PROJ OR labels = x)",
    "labels = x OR project = PROJ AND NOT status = Done",
  ])("is reported under `%s`", async (query) => {
    const { told, deliveries } = await outage(query);
    expect(told()).toEqual(["PROJ-1 opened", "PROJ-1 labeled agent:code", "PROJ-1 closed"]);
    expect(deliveries[1]!.subject.title).toBe("Brief");
  });

  test.each([
    ['project = PROJ AND status = "In Progress"', {}],
    ["project = PROJ AND status != Done", { project: "HR" }],
  ])("is not, if it never matched `%s`", async (query, fields) => {
    const { told, jira } = await outage(query, fields);
    expect([told(), /Brief|agent:code/.test(jira.sent())]).toEqual([[], false]);
  });
});

test("what is left of a query without its status", () => {
  const rests = (query: string) => restsOf(boundaryOf([query]));
  expect(rests('summary ~ "a AND (b" && status != Done ORDER BY key')).toEqual(['(summary ~ "a AND (b")']);
  expect(rests("sprint in openSprints() AND (status = A OR status = B) AND x was in (1, 2)")).toEqual([
    "(sprint in openSprints()) AND (x was in (1, 2))",
  ]);
  expect(rests("project = A AND (status = B OR labels = c)")).toEqual([]);
  expect(rests("status was Done")).toEqual([]);
});

test("a command that is given inside the queries is reported once, whatever the status does around it", async () => {
  const step = fc.constantFrom("To Do", "In Progress", "Done", "label", "command", "command", "poll");
  const property = fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 16 }), async (steps) => {
    const { jira, poll, events } = await startPolling({ allowed_fields: ALL });
    const issue = jira.create("dev");
    for (const [n, step] of [...steps, "poll", "poll"].entries()) {
      if (step === "poll") await poll();
      else if (step === "label") jira.edit(issue, "dev", { labels: [`l${n}`] });
      else if (step !== "command") jira.edit(issue, "dev", { status: step });
      else if (issue.fields.status !== "Done") jira.comment(issue, "dev", "/triage");
    }
    expect(events().filter(({ transition }) => transition.comment?.command)).toHaveLength(
      issue.comments.length,
    );
  });
  await fc.assert(property, { seed: 14, numRuns: 20 });
});

test("no text that was written outside the queries or the allowlist is received", async () => {
  const queries = fc.constantFrom(
    ["labels = public"],
    ["project = PROJ AND status != Done"],
    ['status = "In Progress" AND labels = public', "project = OPS"],
    ["project in (PROJ, OPS) AND labels != private AND statusCategory != Done"],
    ["project = PROJ AND (status = Done OR component = Web)"],
  );
  const move = fc.oneof(
    fc.record({ project: fc.constantFrom("PROJ", "OPS", "HR") }),
    fc.record({ status: fc.constantFrom("To Do", "In Progress", "Done") }),
    fc.record({ security: fc.constantFrom(null, null, "Staff") }),
    fc.record({ components: fc.constantFrom([], ["Web"]) }),
    fc.record({ labels: fc.constantFrom(["public"], ["Public"], ["public", "private"], []) }),
  );
  const writes = fc.constantFrom(...ALL, "note", "comment_edit", "nothing", "nothing");
  const step = fc.record({
    issue: fc.nat(1),
    move: fc.option(move, { freq: 2 }),
    writes,
    lag: fc.constantFrom(0, 0, 100_000),
    next: fc.constantFrom("go on", "go on", "go on", "poll", "poll", "poll", "poll", "narrow"),
  });
  let received = 0;
  const steps = fc.array(step, { minLength: 8, maxLength: 20 });
  const property = fc.asyncProperty(queries, steps, fc.boolean(), async (queries, steps, freshFields) => {
    const { jira, driver, poll, deliveries } = await startPoller({ allowed_fields: ALL }, { queries });
    jira.projects.push("OPS", "HR");
    jira.freshFields = freshFields;
    const issues = [jira.create("dev", { labels: ["public"] }), jira.create("dev", { project: "HR" })];
    const isInside = (issue: Issue) =>
      !issue.fields.security &&
      queries.some((query) => runJql(jira, query, { among: [issue], visible: () => true })[0]);
    /** The field of each text, and those that have stood in a field or been said while their issue was inside. */
    const fieldOf = new Map<string, string>();
    const cleared = new Set<string>();
    const textsIn = (value: unknown) => JSON.stringify(value).match(/TEXT_\d+/g) ?? [];
    async function check() {
      const [asked, told] = [jira.requests, deliveries.length];
      await poll();
      const texts = textsIn([
        jira.exchanges.slice(asked).map(({ response }) => response),
        deliveries.slice(told),
      ]);
      const mayPass = (text: string) =>
        cleared.has(text) && driver.privacy_gate.allowed_fields.includes(fieldOf.get(text)!);
      expect(texts.filter((text) => !mayPass(text))).toEqual([]);
      received += texts.length;
    }

    await check();
    for (const [n, { issue: which, move, writes, lag, next }] of steps.entries()) {
      const [issue, text] = [issues[which]!, `TEXT_${n}`];
      fieldOf.set(text, writes === "comment_edit" ? "comment_body" : writes);
      jira.indexLag = lag;
      const labels = [
        ...((move && "labels" in move && move.labels) || issue.fields.labels.slice(0, 2)),
        text,
      ];
      const written = ["summary", "description", "labels"].includes(writes) && {
        [writes]: writes === "labels" ? labels : text,
      };
      if (move || written) jira.edit(issue, "dev", { ...move, ...written } as object);
      if (writes === "comment_body" || writes === "note")
        jira.comment(issue, "dev", `/triage ${text}`, { internal: writes === "note" });
      if (writes === "comment_edit" && issue.comments[0])
        jira.editComment(issue, issue.comments.at(-1)!, text);
      if (isInside(issue)) for (const each of [text, ...textsIn(issue.fields)]) cleared.add(each);
      if (next === "narrow")
        driver.privacy_gate.allowed_fields = driver.privacy_gate.allowed_fields.toSpliced(n % 4, 1);
      if (next === "poll") await check();
    }
    await check();
    await check();
  });
  await fc.assert(property, { seed: 14, numRuns: 30 });
  expect(received).toBeGreaterThan(100);
});
