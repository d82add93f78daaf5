import { createRequire } from "node:module";
import { CONFIG, DESK, useWorlds, WIDGETS } from "../support/harness.ts";
import { fate, HELD, promote, rulesFile, trustFile } from "./traffic.ts";

const startWorld = useWorlds();

test("a trusted-actor webhook routes a maintainer's labeled event, and quarantines an outsider's opened event of the same issue", async () => {
  const world = await startWorld();
  const issue = await world.outsider.openIssue(WIDGETS, { title: "It jams", body: "Every time." });
  await world.settle();
  expect([fate(issue), world.orders()]).toEqual([HELD, []]);
  const [held] = world.held();
  expect(held!.labels).toEqual(expect.arrayContaining(["airlock:held", "reason:untrusted_actor"]));
  expect(held!.body).toContain("Every time.");

  expect(fate(await world.ada.label(issue, "agent:code"))).toBe("routed");
  await world.settle();
  expect(world.orders()).toEqual([
    {
      version: 1,
      id: expect.stringMatching(/^[\da-f]{32}$/),
      lane: "code",
      source: "github",
      kind: "issues",
      subject: {
        type: "issue",
        key: "github:acme/widgets#1",
        repo: WIDGETS,
        number: 1,
        url: "https://github.com/acme/widgets/issues/1",
        head_sha: null,
        base_sha: null,
      },
      tracker: "https://git.example.com/acme/widgets",
      content: {
        title: "It jams",
        body: "Every time.",
        comments: [],
        withheld: [],
        files: [],
        sha256: expect.stringMatching(/^[\da-f]{64}$/),
        hidden_text_removed: false,
        truncated: false,
      },
      actor: { sender: "ada", author: "newcomer" },
      author_trusted: false,
      released_by: null,
      authorized_by: { rule: "promote", config_sha: world.github.repo(CONFIG).branches.get("main") },
    },
  ]);
  expect(world.held().map(({ state }) => state)).toEqual(["closed"]);
});

test("no rule sees an outsider's issue, or their own label from a template, in either order", async () => {
  const world = await startWorld({ files: { "rules.yml": rulesFile(["trap", 'error("seen")']) } });
  const open = () =>
    world.github.build(() => void world.outsider.openIssue(WIDGETS, { labels: ["agent:code"] }));
  for (const delivery of [...open(), ...open().reverse()]) {
    expect(fate(await world.github.send(delivery))).toBe(HELD);
  }
  await world.settle();
  expect([world.held().length, (await world.rows("items")).length, world.orders()]).toEqual([2, 2, []]);
});

test("a pull request and a discussion are promoted like an issue, without their held comments", async () => {
  const world = await startWorld();
  const { outsider, ada } = world;
  const [pull, discussion] = [await outsider.openPull(WIDGETS), await outsider.openDiscussion(WIDGETS)];
  const replies = [
    await outsider.comment(pull, "unreviewed"),
    await outsider.review(pull, "unreviewed"),
    await outsider.reviewComment(pull, "unreviewed"),
    await outsider.comment(discussion, "unreviewed"),
  ];
  expect(new Set([pull, discussion, ...replies].map(fate))).toEqual(new Set([HELD]));
  for (const thread of [pull, discussion]) {
    await ada.label(thread, "agent:code");
    await world.settle();
  }
  expect(world.orders()).toMatchObject([
    { subject: { type: "pull_request", head_sha: pull.sha }, content: { comments: [] } },
    { subject: { type: "discussion", head_sha: null }, content: { comments: [] } },
  ]);
  expect((await world.api("items")).body.items).toHaveLength(replies.length);
});

test("contributors, bots, ignored, blocked and deleted accounts each get no more than their due", async () => {
  const trust = trustFile(
    'logins: [ada, "labeler[bot]"], contributors: [grace]',
    'ignored: { logins: ["dependabot[bot]"] }\n  blocked: { logins: [spammer] }',
  );
  const users = ["grace", "labeler[bot]", "spammer"];
  const world = await startWorld({ files: { "trust.yml": trust }, github: { users } });
  const { github, ada } = world;
  expect([await promote(world, "grace"), await promote(world, "labeler[bot]")]).toEqual([HELD, HELD]);

  const bump = await github.as("dependabot[bot]").openPull(WIDGETS);
  expect([fate(bump), fate(await ada.label(bump, "agent:code"))]).toEqual(["dropped ignored", "routed"]);

  github.renameLogin("spammer", "reformed");
  const spam = await github.as("reformed").openIssue(WIDGETS, { body: "Buy pills" });
  expect([spam, await ada.label(spam, "agent:code")].map(fate)).toEqual([
    "dropped blocked",
    "dropped blocked",
  ]);

  const orphan = await github.as("grace").openIssue(WIDGETS);
  await world.settle();
  github.freeLogin("grace");
  await ada.label(orphan, "agent:code");
  await world.settle();
  expect(world.orders()).toMatchObject([
    { actor: { author: "dependabot[bot]" }, author_trusted: false },
    { actor: { author: null }, author_trusted: false },
  ]);
  expect(await world.dump()).not.toContain("Buy pills");
});

test.each([
  [
    "no config file",
    { "airlock.yml": null, "trust.yml": null, "rules.yml": null, "README.md": "Soon" },
    "no config",
  ],
  ["no trust file", { "trust.yml": null }, ""],
  ["an empty trust file", { "trust.yml": "" }, ""],
  ["an empty list", { "trust.yml": trustFile("logins: []") }, ""],
  ["an unreadable trust file", { "trust.yml": "github: { trusted_actors: { logins: [ada" }, "trust.yml:1"],
])("with %s, nothing is routed", async (_, files, told) => {
  const world = await startWorld({ files: { "rules.yml": rulesFile(["all", "true"]), ...files } });
  expect(await promote(world)).toBe(HELD);
  await world.settle();
  expect([world.orders(), world.held().length]).toEqual([[], 1]);
  expect(world.told()).toContain(told);
});

test("with no config repo nothing is routed, whatever the watched repo says of itself", async () => {
  const world = await startWorld({ env: { AIRLOCK_CONFIG_REPO: "missing" } });
  const own = Object.entries(world.configFiles());
  await world.ada.commit(
    WIDGETS,
    Object.fromEntries([...own, ...own.map(([at, text]) => [`.github/${at}`, text])]),
  );
  expect(await promote(world)).toBe(HELD);
});

test("a private repo is watched only once it is named, and leaves no text until then", async () => {
  const world = await startWorld();
  await world.ada.createRepo("acme/vault", { visibility: "private" });
  expect(await promote(world, "ada", { body: "The safe's code" }, "acme/vault")).toBe(
    "dropped unwatched_repo",
  );
  expect(await world.dump()).not.toContain("The safe's code");

  await world.configure({ settings: "repos: [vault]" });
  expect(await promote(world, "ada", {}, "acme/vault")).toBe("routed");
  expect(await promote(world)).toBe("dropped unwatched_repo");
});

test("Airlock's own events, and those of its two repos, reach no lane even under allow_all", async () => {
  const world = await startWorld({
    lanes: ["board: { type: issue, repo: widgets, labels: [agent] }"],
    files: {
      "trust.yml": trustFile("allow_all: true"),
      "rules.yml": rulesFile(["all", "true", { queue: "board" }]),
    },
  });
  await world.outsider.openIssue(WIDGETS);
  for (const repo of [CONFIG, DESK]) await world.ada.openIssue(repo);
  await world.ada.commit(WIDGETS, { "a.txt": "a" });
  await world.settle();
  expect(world.github.issues(WIDGETS).map(({ user }) => user.login)).toEqual(["newcomer", "airlock[bot]"]);
  expect(await world.rows("deliveries")).toHaveLength(1);
});

test("a delivery is answered with no call to GitHub", async () => {
  const world = await startWorld();
  world.github.fail({ hang: true });
  expect(await promote(world)).toBe("routed");

  const issue = await world.outsider.openIssue(WIDGETS);
  const answers = [
    issue,
    await world.ada.comment(issue, "Thanks."),
    await world.ada.label(issue, "agent:code"),
  ];
  expect(answers.map(fate)).toEqual(["quarantined untrusted_actor", "dropped rule_action", "routed"]);
});

test("every intake payload of @octokit/webhooks-examples gets a decision, and every steering one is taken", async () => {
  const examples: { name: string; examples: any[] }[] = createRequire(import.meta.url)(
    "@octokit/webhooks-examples",
  );
  const world = await startWorld({
    settings: "repos: [widgets]",
    files: { "trust.yml": trustFile("ids: [21031067]") },
  });
  const { github } = world;
  const subscribed = new Set([...github.app.events, "installation", "installation_repositories"]);
  const fates = new Set();
  let count = 0;
  for (const { name, examples: payloads } of examples.filter(({ name }) => subscribed.has(name))) {
    const intake = /^(issue|pull_request|discussion)/.test(name);
    for (const example of payloads) {
      // Only the address changes. An installation older than ours cannot end ours.
      const payload = structuredClone(example);
      if (payload.repository) payload.repository.full_name = WIDGETS;
      for (const account of [
        payload.repository?.owner,
        payload.organization,
        payload.installation?.account,
      ]) {
        if (account) Object.assign(account, { login: "acme", id: github.org("acme").id });
      }
      payload.installation = { ...payload.installation, id: 1 };
      const got = fate(await github.send(github.sign(name, { ...payload, example: count++ })));
      expect(`${name}.${payload.action} ${got}`).toMatch(
        intake ? / (routed|dropped|quarantined)/ : / steering$/,
      );
      fates.add(got);
    }
  }
  await world.settle();
  expect(count).toBeGreaterThan(130);
  expect([...fates]).toEqual(expect.arrayContaining(["dropped rule_action", "steering"]));
  expect(world.logs.filter((line) => JSON.parse(line).level >= 40)).toEqual([]);
});

test("a rule that faults on a delivery quarantines it: no later rule and no default runs", async () => {
  const faults = { errors: 'error("no")', loops: "last(repeat(1))", eats: '[repeat("x" * 30000000)]' };
  const traps = Object.entries(faults).map(([id, expr]): [string, string] => [
    id,
    `.subject.title == "${id}" and (${expr})`,
  ]);
  const rules = `${rulesFile(...traps, ["later", "true"])}default_action: { queue: code }`;
  // The traps are bounded in CPU time, which on a busy machine can take longer than GitHub waits.
  const world = await startWorld({ files: { "rules.yml": rules }, github: { patience: 120_000 } });

  // Sent at once, so that good and bad deliveries share a batch.
  const titles = ["a", "errors", "b", "loops", "c", "eats", "d"];
  const answers = await Promise.all(titles.map((title) => world.ada.openIssue(WIDGETS, { title })));
  await world.settle();
  expect(answers.map(fate)).toEqual(
    titles.map((title) => (title in faults ? "faulted rule_fault" : "routed")),
  );
  expect(new Set(world.orders().map(({ content }) => content.title))).toEqual(new Set("abcd"));
  for (const id of Object.keys(faults)) {
    const held = world.held().find(({ title }) => title.includes(`#${titles.indexOf(id) + 1}`))!;
    expect(held.labels).toContain("reason:rule_fault");
    expect(held.body).toContain(`\`${id}\``);
  }
});
