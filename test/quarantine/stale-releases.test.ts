import { DAY, HOUR, MINUTE } from "../../src/gate/time.ts";
import { useWorlds, WIDGETS } from "../support/harness.ts";
import { deskOf } from "./desk.ts";

const startWorld = useWorlds();
const TRUST = "github:\n  trusted_actors: { logins: [ada], contributors: [grace] }\n";

test("a release label from before the journal was pruned releases no later text", async () => {
  const world = await startWorld();
  const issue = await world.outsider.openIssue(WIDGETS, { body: "reviewed" });
  await world.settle();
  await world.ada.label(world.held()[0], "airlock:release");
  await world.settle();
  await world.ada.reopen(world.held()[0]);
  await world.advance(92 * DAY);
  await world.advance(HOUR);
  await world.outsider.comment(issue, "never reviewed");
  await world.advance(6 * MINUTE);
  await world.advance(6 * MINUTE);

  expect(world.orders().map(({ content }) => [content.body, content.comments])).toEqual([["reviewed", []]]);
  expect(world.held().at(-1)!.labels).not.toContain("airlock:release");
  expect(world.held().at(-1)!.body).toContain("never reviewed");
});

test("a text whose own release was stopped does not leave inside another order", async () => {
  const world = await startWorld();
  const issue = await world.ada.openIssue(WIDGETS);
  await world.outsider.comment(issue, "by someone who gets blocked");
  await deskOf(world).show(issue);
  await world.advance(2 * MINUTE);
  world.receiver.status = 500;
  world.github.fail({ path: "/repos/acme/agents" });
  const { id } = (await world.rows("items")).find(({ part }) => part !== "head");
  await world.ada.comment(world.held()[0], `/release ${id} triage`);
  await world.settle();
  await world.ada.label(issue, "agent:code");
  await world.settle();

  // The release's order is looked at first.
  await world.services.store.write("acme", (tx) =>
    tx
      .update("jobs")
      .set({ run_at: world.now() + 10 * MINUTE, not_before: 0 })
      .where("queue", "=", "lane:code")
      .execute(),
  );
  await world.configure({ files: { "trust.yml": `${TRUST}  blocked: { logins: [newcomer] }\n` } });
  world.github.clearFaults();
  world.receiver.status = 200;
  await world.advance(11 * MINUTE);

  expect(world.orders()).toMatchObject([
    { lane: "code", content: { comments: [], withheld: [{ author: "newcomer", reason: "blocked" }] } },
  ]);
  expect((await world.rows("orders")).map(({ state }) => String(state)).toSorted()).toEqual([
    "sent",
    "stopped",
  ]);
});
