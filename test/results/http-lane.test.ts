import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { Webhook } from "standardwebhooks";
import { RULES } from "../orders/given.ts";
import { shareRequests } from "../orders/requests.ts";
import type { Desk } from "../quarantine/desk.ts";
import { LANE_SECRET, useWorlds, WIDGETS, type World } from "../support/harness.ts";
import { CODE, FIX } from "./given.ts";

const OTHER_SECRET = `whsec_${Buffer.from("the secret of another lane").toString("base64")}`;
const options = {
  env: { AIRLOCK_SECRET__ACME__OTHER: OTHER_SECRET },
  files: {
    "rules.yml": RULES,
    "airlock.yml": `receipts: true
sources: { ci: { type: generic, secret: OTHER } }
lanes:
  code: { type: http, url: "RECEIVER/triage", secret: TRIAGE, outputs: { comment: true, pull_request: true, labels: [bug] } }
  triage: { type: http, url: "RECEIVER/triage", secret: OTHER }
`,
  },
};

let world: World;
let desk: Desk;
const { say, receipt } = shareRequests(options, (...given) => ([world, desk] = given));
const startWorld = useWorlds();
beforeAll(() => world.ada.commit(WIDGETS, CODE));

const DONE = { status: "succeeded", answer: "Fixed.", patch: FIX, labels: ["bug"] };

async function post(
  id: string,
  result: unknown,
  { secret = LANE_SECRET, signedAs = id, age = 0, owner = "acme" } = {},
) {
  const [body, at] = [JSON.stringify(result), new Date(world.now() - age)];
  const headers = {
    "content-type": "application/json",
    "webhook-id": signedAs,
    "webhook-timestamp": String(Math.floor(at.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign(signedAs, at, body),
  };
  const response = await fetch(`${world.url}/api/tenants/${owner}/orders/${id}/result`, {
    method: "POST",
    headers,
    body,
  });
  return [response.status, await response.json()];
}

async function ask(command = "/fix") {
  const issue = await desk.hold();
  await say("ada", issue, command);
  const comments = () => world.github.thread(issue).comments.filter(({ user }) => user.type === "Bot");
  return { issue, order: desk.orders(issue)[0], comments };
}

test("a post is written once, however often it comes, and after a restart", async () => {
  const { issue, order, comments } = await ask();
  const mend = world.github.fail({ path: "/graphql" });
  const answers = await Promise.all([post(order.id, DONE), post(order.id, DONE)]);
  expect(answers).toEqual(
    expect.arrayContaining([
      [202, { result: "accepted" }],
      [200, { result: "repeat" }],
    ]),
  );
  await world.stop();
  mend();
  await world.start();
  await world.advance(10_000);
  expect(await post(order.id, { ...DONE, answer: "Another." })).toEqual([200, { result: "repeat" }]);
  await world.settle();
  expect(comments().map(({ body }) => body)).toEqual([
    expect.stringMatching(/Done.*an answer.*pull request.*1 label/s),
    expect.stringMatching(/Fixed\.$/),
  ]);
  expect([world.github.pulls(WIDGETS).length, world.github.thread(issue).labels]).toEqual([1, ["bug"]]);
  expect(await world.dump()).not.toContain("Fixed.");
});

test("a failure writes nothing, and a later success still counts", async () => {
  const { issue, order, comments } = await ask();
  expect(await post(order.id, { ...DONE, status: "failed" })).toEqual([202, { result: "status_only" }]);
  await world.settle();
  expect([comments().length, receipt(issue)]).toEqual([
    1,
    expect.stringContaining("**Failed:** the `code` agent"),
  ]);
  await post(order.id, { status: "succeeded" });
  await world.settle();
  expect(receipt(issue)).toMatch(/Done.*It left no answer, patch or label/s);
});

test("a post from another lane, for another order, or in another shape changes nothing, and is told why", async () => {
  const [{ issue, order, comments }, other] = [await ask(), await ask()];
  const refused = (status: number, why: string) => [status, { error: expect.stringContaining(why) }];
  const unsigned = refused(401, "the secret of the order's lane");
  expect(await post(order.id, DONE, { secret: OTHER_SECRET })).toEqual(unsigned);
  expect(await post(order.id, DONE, { signedAs: other.order.id })).toEqual(unsigned);
  expect(await post(order.id, DONE, { owner: "globex" })).toEqual(unsigned);
  expect(await post("0".repeat(32), DONE)).toEqual(unsigned);
  expect(await post(order.id, DONE, { age: 600_000 })).toEqual(refused(401, "check both clocks"));
  // The order itself has a valid signature under this id.
  expect(await post(order.id, order)).toEqual(refused(400, "`status`"));
  expect(await post(order.id, { ...DONE, answer: "x".repeat(2 ** 21) })).toEqual(refused(413, "2 MB"));
  await world.settle();
  expect([comments().length, receipt(issue)]).toEqual([1, expect.stringContaining("**Sent**")]);
});

test("a lane without outputs only moves its order", async () => {
  const { issue, order, comments } = await ask("/triage");
  expect(await post(order.id, DONE, { secret: OTHER_SECRET })).toEqual([202, { result: "status_only" }]);
  await world.settle();
  expect([comments().length, receipt(issue)]).toEqual([1, expect.stringContaining("**Done:**")]);
});

test("a post that overtakes the lane's answer to the order is taken", async () => {
  let posted: Promise<unknown> | undefined;
  world.receiver.onRequest = ({ body }) =>
    void (posted = post(JSON.parse(body).id, { status: "succeeded", answer: "Quick." }));
  const { comments } = await ask();
  world.receiver.onRequest = undefined;
  expect(await posted).toEqual([202, { result: "accepted" }]);
  await world.settle();
  expect(comments().filter(({ body }) => body?.endsWith("Quick."))).toHaveLength(1);
});

test("an order from another source takes no result, though it names a repo", async () => {
  const rules = "rules:\n  - { id: all, expr: 'true', action: { queue: code } }\n";
  await world.configure({ files: { ...options.files, "rules.yml": rules } });
  const headers = { authorization: `Bearer ${OTHER_SECRET}`, "content-type": "application/json" };
  const body = JSON.stringify({ title: "Private", body: "Text", repo: WIDGETS, number: 1 });
  expect((await fetch(`${world.url}/hooks/acme/ci`, { method: "POST", headers, body })).status).toBe(202);
  await world.settle();
  const [order, writes] = [world.orders().find(({ source }) => source === "ci"), desk.writes(WIDGETS)];
  expect([order.source, await post(order.id, DONE)]).toEqual(["ci", [202, { result: "status_only" }]]);
  await world.settle();
  expect(desk.writes(WIDGETS)).toBe(writes);
});

test("the example in the docs posts a result", async () => {
  const [example] = /function postResult[^]*?\n}/.exec(readFileSync("docs/results.md", "utf8"))!;
  const postResult = runInNewContext(`(${example})`, { Webhook, Buffer, Date, fetch });
  // It signs by the real clock, which the shared world has left behind.
  const fresh = await startWorld(options);
  const issue = await fresh.ada.openIssue(WIDGETS);
  await fresh.ada.comment(issue, "/fix");
  await fresh.settle();
  await postResult(fresh.url, "Acme", LANE_SECRET, fresh.orders()[0], { status: "succeeded", answer: "Né" });
  await fresh.settle();
  expect(fresh.github.thread(issue).comments).toContainEqual(
    expect.objectContaining({ body: expect.stringMatching(/Né$/) }),
  );
});

test("`/airlock cancel` cannot stop the agent, but its result is not taken", async () => {
  const { issue, order, comments } = await ask();
  await say("ada", issue, "/airlock cancel");
  expect((await post(order.id, DONE))[0]).toBe(410);
  await world.settle();
  expect(comments().map(({ body }) => body)).toEqual([expect.stringMatching(/Cancelled.*takes no result/)]);
});
