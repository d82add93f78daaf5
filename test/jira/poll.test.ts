import fc from "fast-check";
import { Failure, Later } from "../../src/gate/errors.ts";
import { send, startPoller, startPolling } from "./poller.ts";

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, n) => make(n));

describe("events", () => {
  test("the first poll starts from now, and each kind of change then arrives with its actor", async () => {
    const { jira, poll, told, events, deliveries } = await startPoller();
    jira.comment(jira.create("dev"), "dev", "/triage");
    await poll();
    jira.addUser("boss", ["Developers", "administrators"]);
    jira.addUser("app", ["atlassian-addons-project-access"]);
    const issue = jira.create("guest", { labels: ["old"] });
    jira.edit(issue, "dev", { summary: "Better", labels: ["new"] });
    jira.edit(issue, "dev", { status: "In Progress", description: "unlisted" });
    jira.comment(issue, "boss", " /triage\nplease");
    jira.edit(issue, "app", { status: "Rejected" });
    jira.edit(issue, null, { status: "To Do" });
    await poll();
    const actions = [
      "opened",
      "edited",
      "unlabeled old",
      "labeled new",
      "transitioned",
      "created /triage",
      "closed",
      "reopened",
    ];
    expect(told()).toEqual(actions.map((action) => `PROJ-2 ${action}`));
    expect(events().map(({ actor }) => Object.values(actor).join(" "))).toEqual([
      "guest human external true",
      ...times(4, () => "dev human write false"),
      "boss human admin false",
      "app bot read false",
      "unknown human external false",
    ]);
    expect(deliveries[5]!.texts).toMatchObject([
      {
        title: "Better",
        author: { id: "guest" },
        edits: [{ by: { id: "dev", roles: ["Developers", "write"] } }],
      },
      { author: { id: "boss" }, body: "summary: Better\nissue_type: Bug\npriority: Medium\nlabels: new" },
    ]);
    expect(deliveries.slice(6)).toMatchObject([{ ends: true }, { ends: false, sender: null }]);
  });

  test("only a whole configured command that opens an unedited comment counts", async () => {
    const { jira, poll, deliveries } = await startPolling({ allowed_fields: ["comment_body"] });
    const issue = jira.create("dev");
    for (const body of ["/triaged", "do /triage", "/deploy"]) jira.comment(issue, "dev", body);
    jira.editComment(issue, jira.comment(issue, "dev", "fine"), "/triage");
    await poll();
    expect(deliveries.map(({ subject }) => subject.command)).toEqual(times(5, () => null));
    expect(deliveries[4]!.texts[1]!.edits).toEqual([{ by: null, at: issue.updated }]);
  });

  test("an outsider's edit is told even behind a flood of other history", async () => {
    const { jira, poll, deliveries, wait } = await startPolling();
    const issue = jira.create("dev");
    jira.edit(issue, "guest", { summary: "Planted" });
    times(200, (n) => jira.edit(issue, "guest", { description: `${n}` }));
    wait(70);
    jira.edit(issue, "guest", { description: "last" });
    await poll();
    jira.comment(issue, "dev", "/triage");
    await poll({ settleSeconds: 300 });
    expect(deliveries.at(-1)!.texts[0].edits).toMatchObject([{ by: { id: "guest" } }]);
  });

  test.each([
    [30, { id: "guest" }],
    [1100, null],
  ])("an outsider's edit of long ago counts behind %i other changes", async (changes, by) => {
    const { jira, poll, deliveries, wait } = await startPolling();
    const issue = jira.create("dev");
    jira.edit(issue, "guest", { summary: "Planted" });
    times(changes, (n) => jira.edit(issue, "guest", { description: `${n}` }));
    wait(600);
    jira.comment(issue, "guest", "Any news?");
    await poll();
    jira.comment(issue, "dev", "/triage");
    await poll();
    expect(deliveries.at(-1)!.texts[0]).toMatchObject({ title: "Planted", edits: [{ by }] });
  });

  test("an account that Jira will not tell of has no role, and the others keep theirs", async () => {
    const { jira, poll, events } = await startPolling();
    jira.comment(jira.create("deleted"), "dev", "hello");
    await poll();
    expect(events().map(({ actor }) => actor.role)).toEqual(["external", "write"]);
  });

  test("a role in a project outside the queries counts for nothing", async () => {
    const { jira, poll, events } = await startPolling();
    jira.addUser("guest", { MINE: ["Administrators"] });
    const issue = jira.create("dev");
    await poll();
    jira.edit(issue, "guest", { project: "MINE" });
    jira.comment(issue, "guest", "/triage");
    jira.edit(issue, "guest", { status: "Done" });
    await poll();
    expect(events().slice(1)).toMatchObject([
      { transition: { kind: "closed" }, actor: { role: "external" } },
    ]);
  });
});

describe("each change is emitted exactly once", () => {
  test.each([
    ["the overlap", 10, 12],
    ["the sweep", 40, 65],
  ])("through index lag, by %s", async (_, lag, cycles) => {
    const { jira, poll, told } = await startPolling();
    jira.indexLag = lag * 60_000;
    jira.comment(jira.create("dev"), "dev", "/triage");
    for (let n = 0; n < cycles; n++) await poll();
    expect(told()).toEqual(["PROJ-1 opened", "PROJ-1 created /triage"]);
  });

  test("through updates during paging and reading", async () => {
    const { jira, poll, told, deliveries } = await startPolling();
    const issues = times(6, () => jira.create("dev"));
    jira.pageSize = 2;
    await poll();
    for (const issue of issues) jira.comment(issue, "dev", "one");
    jira.intercept = ({ body }) => {
      if (body.nextPageToken && issues[0]!.history.length === 0)
        jira.edit(issues[0]!, "dev", { status: "Done" });
      if (!body.expression?.includes("changelogs") || issues[1]!.history.length > 0) return;
      jira.edit(issues[1]!, "dev", { summary: "Newer" });
    };
    for (let n = 0; n < 3; n++) await poll();
    const each = issues.flatMap(({ key }) => [`${key} opened`, `${key} created`]);
    expect(told().sort()).toEqual([...each, "PROJ-1 closed", "PROJ-2 edited"].sort());
    expect(deliveries.find(({ kind }) => kind === "edited")!.subject.title).toBe("Newer");
  });

  test("through a repeated page token", async () => {
    const { jira, poll, told } = await startPolling();
    const issues = times(11, () => jira.create("dev"));
    Object.assign(jira, { repeatPageToken: true, pageSize: 3 });
    await poll();
    expect(told().sort()).toEqual(issues.map(({ key }) => `${key} opened`).sort());
  });

  test("through several changes in one second, on both sides of a poll", async () => {
    const { jira, poll, told, wait } = await startPolling();
    const issue = jira.create("dev");
    for (const labels of [["a"], [], ["a"]]) {
      jira.edit(issue, "dev", { labels });
      wait(-60);
      await poll();
      wait(-1);
    }
    expect(told()).toEqual(
      ["opened", "labeled a", "unlabeled a", "labeled a"].map((what) => `PROJ-1 ${what}`),
    );
  });

  test("through a move, under the same thread and ids", async () => {
    const poller = await startPoller({}, { queries: ["project = PROJ order by key", 'project = "OPS"'] });
    poller.jira.projects.push("OPS");
    await poller.poll();
    const { jira, poll, told, deliveries, state } = poller;
    const issue = jira.create("dev");
    await poll();
    jira.edit(issue, "dev", { project: "OPS" });
    jira.comment(issue, "dev", "moved");
    await poll();
    expect(told()).toEqual(["PROJ-1 opened", "OPS-1 created"]);
    await poll({ state });
    expect(deliveries[2]).toMatchObject({ id: deliveries[0]!.id, thread: deliveries[0]!.thread });
  });

  test("through a close that leaves the query, of a long-quiet issue beside a deleted one", async () => {
    const { jira, poll, told, wait } = await startPoller();
    const [issue, deleted] = times(3, () => jira.create("dev"));
    await poll();
    wait(30 * 86_400);
    await poll();
    jira.delete(deleted!);
    jira.comment(issue!, "dev", "done");
    jira.edit(issue!, "dev", { status: "Done" });
    await poll();
    expect((await poll()).requests).toBeLessThanOrEqual(2);
    expect(told()).toEqual(["PROJ-1 created", "PROJ-1 closed"]);
  });

  test("but an issue that has left the queries tells only of its close", async () => {
    const { jira, poll, told } = await startPolling({}, { queries: ["labels = public"] });
    const issue = jira.create("dev", { labels: ["public"] });
    for (const change of [{}, { labels: [] }, { summary: "Private now" }, { status: "Done" }]) {
      jira.edit(issue, "dev", change);
      await poll();
    }
    expect(told()).toEqual(["PROJ-1 opened", "PROJ-1 unlabeled public", "PROJ-1 closed"]);
  });

  test("through a very long history", async () => {
    const { jira, poll, deliveries } = await startPoller();
    const issue = jira.create("dev");
    times(990, () => jira.comment(issue, "dev", "old"));
    await poll();
    times(1100, (n) => jira.edit(issue, "dev", { labels: n % 2 ? [] : ["a"] }));
    times(120, (n) => jira.comment(issue, "dev", "new", { internal: n >= 100 }));
    await poll();
    await poll();
    expect([deliveries.length, new Set(deliveries.map(({ id }) => id)).size]).toEqual([1200, 1200]);
  });

  test("through a 429 with an HTML body", async () => {
    const { jira, poll, told } = await startPolling();
    jira.create("dev");
    const limit = { status: 429, headers: { "retry-after": "30" }, body: "<html>Slow down</html>" };
    jira.intercept = ({ path }) => (path.includes("expression") ? limit : undefined);
    const error = await poll().catch((caught) => caught);
    expect(error).toBeInstanceOf(Later);
    expect(error.at).toBe(jira.now() + 30_000);
    jira.intercept = undefined;
    await poll();
    expect(told()).toEqual(["PROJ-1 opened"]);
  });

  test("through a crash at any point of a cycle, with repeats under the same ids", async () => {
    const change = fc.record({ issue: fc.nat(3), comment: fc.boolean(), lag: fc.nat(200) });
    const round = fc.record({ changes: fc.array(change, { maxLength: 4 }), crashAt: fc.nat(9) });
    const property = fc.asyncProperty(fc.array(round, { minLength: 1, maxLength: 5 }), async (rounds) => {
      const poller = await startPolling();
      const { jira, poll, deliveries } = poller;
      const issues = times(4, () => jira.create("dev"));
      let made = issues.length;
      for (const { changes, crashAt } of rounds) {
        for (const { issue, comment, lag } of changes) {
          jira.indexLag = lag * 1000;
          made++;
          if (comment) jira.comment(issues[issue]!, "dev", "text");
          else jira.edit(issues[issue]!, null, { summary: `Take ${made}` });
        }
        let steps = 0;
        const step = () => (steps++ === crashAt ? Promise.reject(new Failure("crash")) : Promise.resolve());
        await poll({
          send: (request) => step().then(() => send(request)),
          save: (state) => step().then(() => void (poller.state = state)),
        }).catch((error) => (error.message === "crash" ? null : Promise.reject(error)));
      }
      poller.wait(200);
      await poll();
      expect(new Set(deliveries.map(({ id, fingerprint }) => id + fingerprint)).size).toBe(made);
    });
    await fc.assert(property, { seed: 5, numRuns: 20 });
  });

  test("through a dead token, which is an alert and leaves the cursor", async () => {
    const poller = await startPolling();
    const { jira, poll, told, state, wait } = poller;
    jira.create("dev");
    wait(3 * 86_400);
    await expect(poll({ token: "revoked" })).rejects.toThrow("does not accept the token");
    expect([jira.exchanges.at(-1)!.status, poller.state]).toEqual([200, state]);
    await poll();
    expect(told()).toEqual(["PROJ-1 opened"]);
  });
});

test("another site starts from now", async () => {
  const { state } = await startPolling();
  const { jira, poll, told } = await startPoller();
  await poll();
  jira.create("dev");
  await poll({ state });
  expect(told()).toEqual([]);
});

test("a query that is only an order is refused, and does not just find nothing", async () => {
  const { poll, jira } = await startPoller({}, { queries: ["ORDER BY created DESC"] });
  await expect(poll()).rejects.toThrow("query 1 of jira");
  expect(jira.sent()).not.toContain('"issues"');
});
