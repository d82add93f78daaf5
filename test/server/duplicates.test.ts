import { DESK, useWorlds, WIDGETS } from "../support/harness.ts";
import { fate, rulesFile } from "./traffic.ts";

const startWorld = useWorlds();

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
