import { useWorlds, WIDGETS } from "../support/harness.ts";
import { MINUTE, ROUTE_ALL } from "./given.ts";

const startWorld = useWorlds();

test("the audit export tells who, when, which text, which config and which lane, and holds no text", async () => {
  const world = await startWorld();
  const issues = [];
  for (let n = 0; n < 3; n++) issues.push(await world.outsider.openIssue(WIDGETS, { body: `CANARY ${n}` }));
  await world.advance(2 * MINUTE);
  await world.ada.label(issues[0]!, "agent:code");
  await world.settle();
  await world.ada.label(world.held()[1]!, "airlock:release");
  await world.settle();
  await world.ada.label(world.held()[2]!, "airlock:discard");
  await world.settle();

  const { code, stdout } = await world.cli(["audit"]);
  const at = expect.stringMatching(/^\d{4}-\d\d-\d\dT/);
  expect([code, stdout.includes("CANARY")]).toEqual([0, false]);
  expect(
    stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    ...world.orders().map(({ id, lane, content, authorized_by }, n) => ({
      type: "order",
      who: ["ada", "human:ada"][n],
      author: "newcomer",
      state: "sent",
      content_sha256: content.sha256,
      config_sha: authorized_by.config_sha,
      at,
      id,
      lane,
    })),
    ...["promoted", "released", "discarded"].map((state) => ({ type: "item", at, who: "human:ada", state })),
  ]);
  expect((await world.cli(["audit"], "newcomer")).code).toBe(1);
});

test("the audit export goes on past a page", async () => {
  const world = await startWorld({ files: ROUTE_ALL });
  for (let round = 0; round < 11; round++)
    await Promise.all(Array.from({ length: 50 }, () => world.ada.openIssue(WIDGETS, {})));
  await world.settle();
  const lines = (await world.cli(["audit"])).stdout.trimEnd().split("\n");
  expect(new Set(lines.map((line) => JSON.parse(line).id))).toEqual(
    new Set(world.orders().map(({ id }) => id)),
  );
  expect(lines).toHaveLength(550);
});
