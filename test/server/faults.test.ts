import { runSql } from "../support/database.ts";
import { CONFIG, DESK, useWorlds, WIDGETS } from "../support/harness.ts";
import { fate, HELD, promote, rulesFile, stored } from "./traffic.ts";

const startWorld = useWorlds();

const ready = async (url: string) => (await fetch(`${url}/readyz`)).status;

test("a rule that faults on a delivery quarantines it: no later rule and no default runs", async () => {
  const faults = { errors: 'error("no")', loops: "last(repeat(1))", eats: '[repeat("x" * 30000000)]' };
  const traps = Object.entries(faults).map(([id, expr]): [string, string] => [
    id,
    `.subject.title == "${id}" and (${expr})`,
  ]);
  const rules = `${rulesFile(...traps, ["later", "true"])}default_action: { queue: code }`;
  const world = await startWorld({ files: { "rules.yml": rules } });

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

test("with the sandbox down, the webhook answers 503 and persists nothing", async () => {
  const world = await startWorld();
  const issue = await world.outsider.openIssue(WIDGETS);
  await world.settle();
  await world.stop();
  await world.start({ sandboxWorker: new URL("no-such-worker.js", import.meta.url).pathname });
  const before = await stored(world);

  const answer = await world.ada.label(issue, "agent:code");
  expect([answer.status, await ready(world.url)]).toEqual([503, 503]);
  expect(answer.body).toContain("sandbox");
  expect(await stored(world)).toEqual(before);

  await world.stop();
  await world.start();
  expect([world.orders().length, await ready(world.url)]).toEqual([1, 200]);
});

test.each([
  ["is down", "tenants"],
  ["fails late in the commit", "jobs"],
])("when the store %s, the answer is 503 and nothing is stored", async (_, table) => {
  const world = await startWorld();
  const rename = (from: string, to: string) =>
    runSql(world.env.DATABASE_URL!, `alter table ${from} rename to ${to}`);
  const before = await stored(world);
  await rename(table, "away");
  const opened = await world.outsider.openIssue(WIDGETS);
  const labelled = await world.ada.label(opened, "agent:code");
  const health = await fetch(`${world.url}/healthz`);
  await rename("away", table);
  expect([opened.status, labelled.status, health.status]).toEqual([503, 503, 200]);
  expect(await stored(world)).toEqual(before);

  expect(fate(await world.github.send(opened.deliveries[0]!))).toBe(HELD);
  expect(fate(await world.github.send(labelled.deliveries[0]!))).toBe("routed");
});

test("until the config has been read once, the answer is 503", async () => {
  const world = await startWorld({ start: false });
  const mend = world.github.fail({ path: CONFIG });
  await world.start();
  const opened = await world.ada.openIssue(WIDGETS);
  expect([opened.status, await world.rows("deliveries")]).toEqual([503, []]);
  mend();
  expect(await promote(world)).toBe("routed");
});

test("a redelivery, or its body under a new id, makes no second issue and no second order", async () => {
  const world = await startWorld();
  const { github } = world;
  const sent = github.build(() => {
    void world.outsider.openIssue(WIDGETS);
    void world.ada.label(`${WIDGETS}#1`, "agent:code");
  });
  const copies = (delivery: (typeof sent)[0]) =>
    Promise.all(
      [delivery, delivery, github.sign("issues", JSON.parse(delivery.body))].map((each) => github.send(each)),
    );
  for (const delivery of sent) {
    expect((await copies(delivery)).map(fate).filter((each) => each === "duplicate")).toHaveLength(2);
    await world.settle();
  }

  // Past the ten minutes in which any repeat is dropped, and across a restart.
  await world.stop();
  world.skip(3_600_000);
  await world.start();
  expect((await copies(sent[1]!)).map(fate)).toEqual(["duplicate", "duplicate", "duplicate"]);
  await world.settle();
  expect([world.held().length, world.orders().length]).toEqual([1, 1]);
});

test.each([
  ["a 502", { status: 502 }],
  ["a dropped socket", { drop: true }],
])("%s after a call took effect makes no second issue and no second order id", async (_, how) => {
  const world = await startWorld({
    lanes: ["board: { type: issue, repo: agents }"],
    files: {
      "rules.yml": rulesFile(["board", '.subject.label == "board"', { queue: "board" }], ["code", "true"]),
    },
  });
  for (const path of [`${DESK}/issues`, "agents/issues", "dispatches"]) {
    world.github.fail({ method: "POST", path: new RegExp(`${path}$`), after: true, times: 1, ...how });
  }
  const issue = await world.outsider.openIssue(WIDGETS);
  await world.advance(10_000);
  await world.ada.label(issue, "board", "agent:code");
  await world.advance(10_000);

  expect([world.held().length, world.github.issues("acme/agents").length]).toEqual([1, 1]);
  const [first, ...again] = world.orders();
  expect(again).toEqual([first]);
});

test("no outside text reaches a log, a metric or the owner's issue, whatever fails", async () => {
  const world = await startWorld({
    env: { AIRLOCK_METRICS_TOKEN: "metrics" },
    files: {
      "rules.yml": rulesFile(
        ["quote", '.subject.label == "fault" and error(.payload.issue.body)'],
        ["post", '.subject.label == "post"', { queue: "triage" }],
        ["code", "true"],
      ),
    },
  });
  const { github, ada } = world;
  const stranger = github.as("CANARY");
  const text = { title: "CANARY", body: "CANARY" };
  github.fail({ method: "POST", path: /issues$|dispatches$/, status: 422, times: 3 });
  world.receiver.status = 500;
  const issue = await stranger.openIssue(WIDGETS, { ...text, labels: ["CANARY"] });
  await stranger.comment(issue, "CANARY");
  await ada.label(issue, "fault", "post", "agent:code");
  await stranger.openPull(CONFIG, { ...text, files: { "rules.yml": "CANARY: [" } });

  const [good] = issue.deliveries;
  await github.send({ ...good!, body: `${good!.body} ` });
  await github.send(github.sign("CANARY", text, "CANARY"));
  await github.send(
    github.sign("issues", { ...JSON.parse(good!.body), repository: { full_name: "CANARY/x" } }),
  );
  await github.send(github.sign("issues", { ...JSON.parse(good!.body), issue: "CANARY" }));
  await fetch(`${world.url}/CANARY?CANARY`);
  await fetch(`${world.url}/hooks/CANARY/CANARY`, { method: "POST", body: "CANARY" });
  await world.advance(61_000);

  const metrics = await fetch(`${world.url}/metrics`, { headers: { authorization: "Bearer metrics" } });
  const seen = [...world.logs, await metrics.text(), world.told()].join("\n");
  for (const expected of ["job failed", "request refused", "faulted"]) expect(seen).toContain(expected);
  expect(seen).not.toMatch(/canary/i);
  for (const secret of [world.env.WEBHOOK_SECRET!, "ghs_", "whsec_"]) expect(seen).not.toContain(secret);
});
