import { Webhook } from "standardwebhooks";
import { fate, rulesFile } from "../server/traffic.ts";
import { LANE_SECRET, useWorlds, WIDGETS, type World, type WorldOptions } from "../support/harness.ts";

const startWorld = useWorlds();

const LANES = ["code", "event", "board", "triage"];
const AGENTS = "acme/agents";
const TEN_MINUTES = 601_000;

/** One lane of each type. A label sends to the lane of its name, and `once` to `code`, once. */
function withLanes({ lanes = [], ...options }: WorldOptions = {}) {
  const names = [...LANES, ...lanes.map((lane) => lane.split(":")[0]!)];
  const rules = rulesFile(
    ...names.map((queue): [string, string, object] => [queue, `.subject.label == "${queue}"`, { queue }]),
    ["once", '.subject.label == "once"', { queue: "code", once: true }],
  );
  return startWorld({
    ...options,
    lanes: [
      "event: { type: repository_dispatch, repo: agents, event_type: work }",
      "board: { type: issue, repo: agents, labels: [agent] }",
      ...lanes,
    ],
    files: {
      "rules.yml": `${rules.replaceAll(".subject.label ==", '.subject.action == \\"labeled\\" and $&')}default_action: { drop: true }`,
    },
  });
}

/** Every order that arrived, by lane. */
function arrived(world: World): Record<string, any> {
  const posted = world.github
    .issues(AGENTS)
    .map(({ body }) => JSON.parse(/```json\n([^]*)\n```$/.exec(body!)![1]!));
  return Object.fromEntries([...world.orders(), ...posted].map((order) => [order.lane, order]));
}

async function send(world: World, labels: string[], body = "It jams.", repo = WIDGETS) {
  const issue = await world.outsider.openIssue(repo, { body });
  await world.ada.label(issue, ...labels);
  await world.settle();
  return issue;
}

async function relabel(world: World, issue: { ref: string }, label: string) {
  await world.ada.unlabel(issue, label);
  const answer = await world.ada.label(issue, label);
  await world.settle();
  return fate(answer);
}

test("each type of lane gets the whole order, with the text as data", async () => {
  const world = await withLanes();
  const body = '@ada, see #1 `x` "$(id)" ${{ secrets.X }} 🙂\n\n````\n<!-- airlock:id 1 -->\n```\n````';
  await send(world, LANES, body);

  const orders = arrived(world);
  for (const lane of LANES) expect(orders[lane]).toMatchObject({ lane, content: { body, truncated: false } });
  expect(new Set(LANES.map((lane) => orders[lane].id)).size).toBe(4);
  const dispatched = (type: string) => world.github.dispatches.filter((each) => each.type === type);
  expect(dispatched("workflow_dispatch")).toMatchObject([
    { repo: AGENTS, workflow: "code.yml", ref: "main" },
  ]);
  expect(dispatched("repository_dispatch")).toMatchObject([{ repo: AGENTS, event_type: "work" }]);
  const [posted] = world.github.issues(AGENTS);
  expect(posted).toMatchObject({ title: "Work order for github:acme/widgets#1", labels: ["agent"] });
  expect(posted!.body!.match(/`+|<!--/g)).toEqual(["<!--", "```", "```"]);
});

test("a workflow lane runs the ref that it names", async () => {
  const world = await withLanes({
    lanes: ["next: { type: workflow_dispatch, repo: agents, workflow: code.yml, ref: v2 }"],
  });
  await world.ada.commit(AGENTS, { "a.txt": "a" }, "v2");
  await send(world, ["next"]);
  expect(world.github.dispatches).toMatchObject([{ ref: "v2" }]);
});

test.each([
  ["a whsec_ secret", LANE_SECRET, new Webhook(LANE_SECRET)],
  ["a plain secret", "plain words", new Webhook(Buffer.from("plain words").toString("base64"))],
])(
  "an HTTP lane with %s is signed as Standard Webhooks, also when it is tried again",
  async (_, secret, verifier) => {
    const world = await withLanes({ env: { AIRLOCK_SECRET__ACME__TRIAGE: secret } });
    world.receiver.status = 500;
    await send(world, ["triage"], "Ünïcode 🙂");
    world.receiver.status = 204;
    await world.advance(30_000);

    expect(world.receiver.requests).toHaveLength(1);
    const { body, headers } = world.receiver.requests[0]!;
    expect(verifier.verify(body, headers)).toMatchObject({
      id: headers["webhook-id"],
      content: { body: "Ünïcode 🙂" },
    });
    expect(() => verifier.verify(`${body} `, headers)).toThrow("signature");
  },
);

test.each([
  ["is on a private address that the operator has not allowed", "AIRLOCK_ALLOW_PRIVATE_HOSTS"],
  ["has no secret yet", "AIRLOCK_SECRET__ACME__TRIAGE"],
])("an HTTP lane that %s gets nothing, says why, and loses nothing", async (_, variable) => {
  const world = await withLanes({ start: false });
  const value = world.env[variable]!;
  delete world.env[variable];
  await world.start();
  await send(world, ["triage", "code"]);
  expect(Object.keys(arrived(world))).toEqual(["code"]);
  expect((await world.api("status")).body.lanes).toContainEqual(
    expect.objectContaining({ stuck: 1, error: expect.stringContaining(variable) }),
  );

  await world.stop();
  world.env[variable] = value;
  await world.start();
  expect(world.receiver.requests).toHaveLength(1);
});

test("private text goes to a lane in a public repo only with allow_public", async () => {
  const world = await withLanes({
    settings: "repos: [vault, widgets]",
    lanes: ["open: { type: repository_dispatch, repo: agents, event_type: work, allow_public: true }"],
  });
  await world.ada.createRepo("acme/vault", { visibility: "private" });
  await world.ada.setVisibility(AGENTS, "public");
  await send(world, ["code", "event", "board"], "Private", "acme/vault");
  expect(arrived(world)).toEqual({});
  expect(world.held().map(({ body, comments }) => body + comments.map((each) => each.body).join())).toEqual([
    expect.stringContaining("allow_public"),
  ]);

  await send(world, ["open"], "Private", "acme/vault");
  await send(world, ["code"], "Public");
  expect(world.orders().map(({ lane, content }) => `${lane} ${content.body}`)).toEqual([
    "open Private",
    "code Public",
  ]);
});

test("an order is cut to its lane's limit, measured after escaping, and says so", async () => {
  const world = await withLanes();
  // Each of these grows when it is escaped, and the stand-in refuses what GitHub would.
  const body = 'x "\\` < 🙂\n'.repeat(9000).trim();
  const issue = await world.ada.openIssue(WIDGETS, { body });
  await world.ada.label(issue, ...LANES);
  await world.settle();

  const orders = arrived(world);
  expect(orders.triage.content).toMatchObject({ body, truncated: false });
  for (const lane of ["code", "event", "board"]) {
    const { content } = orders[lane];
    expect([content.truncated, body.startsWith(content.body), content.body.isWellFormed()]).toEqual([
      true,
      true,
      true,
    ]);
    expect(content.sha256).not.toBe(orders.triage.content.sha256);
  }
  const sent = [
    world.github.issues(AGENTS)[0]!.body!,
    ...world.github.dispatches.map(({ inputs, client_payload }) => JSON.stringify(inputs ?? client_payload)),
  ];
  for (const size of sent.map((text) => Buffer.byteLength(text))) {
    expect(size).toBeGreaterThan(60_000);
    expect(size).toBeLessThan(65_536);
  }
});

test("an HTTP lane's order is cut to 1 MB, and keeps the newest comments", async () => {
  const world = await withLanes();
  const issue = await world.ada.openIssue(WIDGETS);
  for (const digit of "123") await world.ada.comment(issue, digit + '"'.repeat(200_000));
  await world.ada.label(issue, "triage");
  await world.settle();
  const { content } = arrived(world).triage;
  expect([content.truncated, content.comments.at(-1).body[0]]).toEqual([true, "3"]);
  expect(world.receiver.requests[0]!.body.length).toBeLessThanOrEqual(1_000_000);
});

test("the same work within ten minutes makes one order; new text, or later, makes another", async () => {
  const world = await withLanes();
  const issue = await send(world, ["code"]);
  world.skip(2000);
  expect(await relabel(world, issue, "code")).toBe("dropped repeat");
  await world.advance(TEN_MINUTES);
  expect(await relabel(world, issue, "code")).toBe("routed");
  await world.ada.edit(issue, { body: "It jams on Tuesdays." });
  expect(await relabel(world, issue, "code")).toBe("routed");
  expect(new Set(world.orders().map(({ id }) => id)).size).toBe(3);
});

test("once: true makes one order a subject and lane, for ever", async () => {
  const world = await withLanes();
  const issue = await send(world, ["once"]);
  await world.advance(400 * 24 * 3_600_000);
  await world.ada.edit(issue, { body: "Something else." });
  await world.ada.renameRepo(WIDGETS, "gadgets");
  expect(await relabel(world, issue, "once")).toBe("dropped repeat");
  await send(world, ["once"]);
  expect(world.orders().map(({ subject }) => subject.number)).toEqual([1, 2]);
});
