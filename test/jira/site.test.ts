import { diagnoseJira } from "../../src/jira/diagnose.ts";
import { describeTroubles } from "../../src/jira/troubles.ts";
import { send, startPoller, startPolling } from "./poller.ts";

const paragraph = (...content: object[]) => ({ type: "paragraph", content });
const words = (text: string) => ({ type: "text", text });
const refusal = (status: number) => ({ status, body: '{"errorMessages":["Evaluation failed"]}' });

describe("fields", () => {
  test("each kind of custom field gives its value, also where an issue type lacks it", async () => {
    const row = {
      type: "tableRow",
      content: Array(8).fill({ type: "tableCell", content: [paragraph(words("x"))] }),
    };
    const mention = { type: "mention", attrs: { id: "SECRET", text: "@Pat" } };
    const values: [unknown, string][] = [
      ["plain", "plain"],
      [3.5, "3.5"],
      [
        { value: "Hardware", self: "SECRET", child: { value: "Printer", id: "SECRET" } },
        "Hardware - Printer",
      ],
      [[{ value: "a" }, { name: "b" }], "a, b"],
      [{ accountId: "SECRET", name: "SECRET" }, ""],
      [{ value: { token: "SECRET" } }, ""],
      [{ type: "doc", content: [paragraph(words("Ask "), mention)] }, "Ask @Pat"],
      [
        { type: "doc", content: [{ type: "table", content: Array(400).fill(row) }] },
        "x ".repeat(3200).trim(),
      ],
    ];
    const { jira, poll, deliveries } = await startPolling({ allowed_fields: ["customfield_1"] });
    for (const [value] of values) jira.create("guest", { customfield_1: value });
    jira.create("dev", { issuetype: "Epic" });
    await poll();
    expect(deliveries.map(({ texts }) => texts[0].body)).toEqual(
      [...values.map(([, shown]) => shown), ""].map((shown) => `customfield_1: ${shown}`),
    );
    expect(jira.sent()).not.toContain("SECRET");
  });

  test("rules see the status and the assignee of each moment, and names only if they are allowed", async () => {
    const seen = async (allowed_fields: string[]) => {
      const { jira, poll, told, deliveries } = await startPolling({ allowed_fields });
      const issue = jira.create("dev", { components: ["Web"] });
      jira.edit(issue, "dev", { status: "In Progress", assignee: "guest" });
      jira.edit(issue, "dev", { assignee: null });
      await poll();
      expect(told()).toEqual(
        ["opened", "assigned", "transitioned", "unassigned"].map((what) => `PROJ-1 ${what}`),
      );
      expect(deliveries.map((each) => each.jira!.assignee)).toEqual([null, "guest", "guest", null]);
      expect(jira.sent()).not.toContain("Name of");
      return deliveries[2]!.jira;
    };
    expect(await seen(["status", "components"])).toEqual({
      status: { id: "3", category: "indeterminate", name: "In Progress" },
      previous_status: { id: "1", category: "new", name: "To Do" },
      assignee: "guest",
      components: ["Web"],
    });
    expect(await seen([])).toMatchObject({
      status: { category: "indeterminate", name: null },
      components: [],
    });
  });

  test("a command counts in any letter case and in an internal note, whose text stays in Jira", async () => {
    const { jira, poll, events } = await startPolling({ allowed_fields: ["comment_body"] });
    const issue = jira.create("dev");
    jira.comment(issue, "dev", "/Triage, and soon");
    jira.comment(issue, "dev", "/triage.sh fails");
    for (const body of ["/triage SECRET", "SECRET"]) jira.comment(issue, "dev", body, { internal: true });
    await poll();
    expect(events().flatMap(({ transition }) => transition.comment ?? [])).toEqual([
      { command: "/triage", body: "comment_body: /Triage, and soon", instruction: "and soon" },
      { body: "comment_body: /triage.sh fails" },
      { command: "/triage", body: "comment_body: " },
    ]);
    expect(jira.sent()).not.toContain("SECRET");
  });
});

describe("what stops or blinds a poll is named, and loses no event once it is mended", () => {
  test.each(["an edit", "a narrower allowlist"])("an issue that is too large, mended by %s", async (mend) => {
    const poller = await startPolling({ allowed_fields: ["summary", "customfield_1"] });
    const { jira, driver, poll, told, wait } = poller;
    const odd = jira.create("guest", { customfield_1: Array(1001).fill("x") });
    jira.comment(odd, "dev", "/triage");
    jira.create("dev");
    await poll();
    expect([told(), poller.troubles.setAside]).toEqual([
      ["PROJ-2 opened"],
      [{ issue: "PROJ-1", what: "customfield_1" }],
    ]);
    wait(10 * 86_400);
    await poll();
    expect((await poll()).requests).toBe(2);
    expect(describeTroubles(poller.troubles).join()).toContain("`PROJ-1`: customfield_1");

    if (mend === "an edit") jira.edit(odd, "dev", { customfield_1: null });
    else driver.privacy_gate.allowed_fields = ["summary"];
    await poll();
    expect([told().slice(1, 3), poller.troubles.setAside]).toEqual([
      ["PROJ-1 opened", "PROJ-1 created /triage"],
      [],
    ]);
  });

  test.each([400, 500])("an issue whose comments give a %d", async (status) => {
    const poller = await startPolling();
    const { jira, poll, told } = poller;
    const [odd, other] = [jira.create("dev"), jira.create("dev")];
    for (const issue of [odd, other]) jira.comment(issue, "dev", "/triage");
    jira.intercept = ({ body }) =>
      body.expression?.includes("comments.slice") && body.context.issues.jql.query.includes(odd.id)
        ? refusal(status)
        : undefined;
    await poll();
    expect([told().length, poller.troubles.setAside]).toEqual([
      2,
      [{ issue: "PROJ-1", what: "its comments" }],
    ]);
    jira.intercept = undefined;
    await poll();
    expect([told().length, poller.troubles.setAside]).toEqual([4, []]);
  });

  test("an issue that once had more labels than Jira lists", async () => {
    const poller = await startPolling({ allowed_fields: ["summary", "labels"] });
    const { jira, poll, told } = poller;
    const issue = jira.create("guest");
    for (const size of [1500, 1501, 0])
      jira.edit(issue, "guest", { labels: Array.from({ length: size }, (_, n) => `l${n}`) });
    jira.edit(issue, "dev", { labels: ["bug"] });
    await poll();
    expect([told(), poller.troubles.setAside]).toEqual([["PROJ-1 opened", "PROJ-1 labeled bug"], []]);
  });

  test.each([
    [3, 3],
    [1, 0],
  ])("%i issues of several that the account no longer sees", async (hidden, named) => {
    const poller = await startPoller();
    const { jira, poll, told, wait } = poller;
    const issues = [1, 2, 3, 4].map(() => jira.create("dev"));
    await poll();
    jira.hides = ({ id }) => issues.slice(0, hidden).some((issue) => issue.id === id);
    jira.comment(issues[0]!, "dev", "/triage");
    for (let day = 0; day < 3; day++) await poll().then(() => wait(86_400));
    expect(
      describeTroubles(poller.troubles)
        .join()
        .match(/id = \d+/g) ?? [],
    ).toHaveLength(named);
    await poll();
    expect((await poll()).requests).toBe(2);
    jira.hides = () => false;
    wait(3600);
    await poll();
    expect([told(), describeTroubles(poller.troubles)]).toEqual([["PROJ-1 created /triage"], []]);
  });

  test("issues that are deleted together, for a week", async () => {
    const poller = await startPoller();
    const { jira, poll, wait } = poller;
    const issues = [1, 2, 3, 4].map(() => jira.create("dev"));
    await poll();
    for (const issue of issues.slice(1)) jira.delete(issue);
    await poll();
    expect(describeTroubles(poller.troubles).join()).toContain("3 issues");
    wait(8 * 86_400);
    await poll();
    expect(describeTroubles(poller.troubles)).toEqual([]);
  });

  test("a typo in a query", async () => {
    const poller = await startPoller({}, { queries: ["labels = x", "project = PROJ AND status != Dnoe"] });
    const { jira, driver, poll, told, wait } = poller;
    await expect(poll()).rejects.toThrow(/query 2 of jira.*status != Dnoe$/);
    jira.create("dev");
    wait(3 * 86_400);
    await expect(poll()).rejects.toThrow("Dnoe");
    driver.queries = ["project = PROJ AND status != Done"];
    await poll();
    expect(told()).toEqual(["PROJ-1 opened"]);
  });

  test("a query that stops being valid", async () => {
    const poller = await startPolling();
    const { jira, poll, told, wait, state } = poller;
    jira.create("dev");
    jira.projects[0] = "RENAMED";
    wait(3 * 86_400);
    await expect(poll()).rejects.toThrow("project = PROJ");
    expect(poller.state).toBe(state);
    jira.projects[0] = "PROJ";
    await poll();
    expect(told()).toEqual(["PROJ-1 opened"]);
  });

  test("an account that may no longer browse", async () => {
    const poller = await startPoller({}, { queries: ["labels = public"] });
    const { jira, poll, told, wait } = poller;
    const [issue] = [1, 2, 3].map(() => jira.create("dev", { labels: ["public"] }));
    await poll();
    jira.hides = () => true;
    jira.comment(issue!, "dev", "/triage");
    for (let day = 0; day < 3; day++) await poll().then(() => wait(86_400));
    expect(describeTroubles(poller.troubles).join()).toContain("no longer sees");
    jira.hides = () => false;
    await poll();
    expect([told(), poller.troubles.blind]).toEqual([["PROJ-1 created /triage"], false]);
  });

  test.each(["blank", "refused", "skipped"] as const)(
    "an issue deleted at any point, whose id is %s",
    async (lostIds) => {
      for (let step = 1; step <= 8; step++) {
        const { jira, poll, told, wait } = await startPolling();
        jira.lostIds = lostIds;
        const [kept, deleted] = [jira.create("dev"), jira.create("dev")];
        await poll();
        for (const issue of [kept, deleted]) jira.comment(issue, "dev", "/triage");
        wait(3 * 86_400);
        let requests = 0;
        jira.intercept = () => (++requests === step ? jira.delete(deleted) : undefined);
        await poll();
        await poll();
        expect(told().filter((what) => what === "PROJ-1 created /triage")).toHaveLength(1);
      }
    },
  );

  test("a token that lacks a scope", async () => {
    const { jira, poll } = await startPolling();
    jira.scopes = ["read:jira-work"];
    await expect(poll()).rejects.toThrow("both read:jira-work and read:jira-user");
  });

  test.each([400, 403])("roles that give a %d, which are not asked for one by one", async (status) => {
    const poller = await startPolling();
    const { jira, poll, told } = poller;
    jira.intercept = ({ body }) => (body.expression?.includes("Roles") ? refusal(status) : undefined);
    for (let n = 0; n < 30; n++) jira.create(jira.addUser(`user-${n}`));
    await poll();
    expect([told().length, poller.troubles.noRoles]).toEqual([30, ["PROJ"]]);
    expect(jira.exchanges.filter((each) => each.status === status).length).toBeLessThan(10);
    jira.intercept = undefined;
    jira.create("dev");
    await poll();
    expect(poller.troubles.noRoles).toEqual([]);
  });
});

describe("the diagnosis", () => {
  async function start() {
    const { jira, driver } = await startPoller();
    const issue = jira.create("dev", { customfield_1: 1 });
    const diagnose = async (changes = {}, { token = jira.token, needsRoles = false } = {}) =>
      (await diagnoseJira({ driver: { ...driver, ...changes }, token, send }, needsRoles)).map(
        ({ level, message }) => `${level} ${message.replace("jira: ", "")}`,
      );
    const problems = async (...args: Parameters<typeof diagnose>) =>
      (await diagnose(...args)).filter((line) => line.startsWith("problem"));
    return { jira, issue, diagnose, problems };
  }

  test("names the account, a bad query, a missing field, hidden roles and a dead token", async () => {
    const { jira, diagnose, problems } = await start();
    const allow = (field: string) => ({ privacy_gate: { allowed_fields: [field], opaque_ids: false } });
    expect((await diagnose())[0]).toBe("ok the token belongs to the account poller");
    expect(await problems(allow("customfield_1"))).toEqual([]);
    expect(await problems(allow("customfield_2"))).toEqual(["problem the site knows no customfield_2"]);
    expect(await problems({ queries: ["project = PROJ", "project = PORJ"] })).toEqual([
      "problem Jira refuses query 2: project = PORJ",
    ]);
    expect(await problems({}, { token: "revoked" })).toEqual([
      expect.stringContaining("does not accept the token"),
    ]);
    jira.rolesHidden = true;
    expect(await problems()).toEqual([]);
    expect(await problems({}, { needsRoles: true })).toEqual([
      expect.stringContaining("another account's roles"),
    ]);
  });

  test("reports only what it ran", async () => {
    const { jira, issue, diagnose } = await start();
    const aboutComments = async () => (await diagnose()).filter((line) => line.includes("comments"));
    const typed = "ok the site accepts the syntax and types of the expression for comments";
    expect(await aboutComments()).toEqual([
      typed,
      expect.stringMatching(/^warning no trial read of comments/),
    ]);
    jira.comment(issue, "dev", "hello");
    expect(await aboutComments()).toEqual([typed, "ok a trial read of comments works, on 1 issue"]);

    const mistyped = { status: 200, body: JSON.stringify({ results: Array(7).fill({ valid: false }) }) };
    jira.intercept = ({ path, body }) =>
      path.endsWith("check=type")
        ? mistyped
        : body.expression?.includes("comments.slice")
          ? refusal(400)
          : undefined;
    expect(await aboutComments()).toEqual([
      "warning the site's type check refuses the expression for comments",
      `problem the site will not read the comments of the issues with id in (${issue.id})`,
    ]);
  });
});
