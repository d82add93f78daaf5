import { useWorlds, WIDGETS } from "../support/harness.ts";
import { fate } from "./traffic.ts";

const startWorld = useWorlds();

test("in the steady state, a delivery is answered without a read from GitHub", async () => {
  const world = await startWorld();
  world.github.fail({ hang: true });

  const issue = await world.outsider.openIssue(WIDGETS);
  const answers = [
    issue,
    await world.ada.comment(issue, "Thanks."),
    await world.ada.label(issue, "agent:code"),
  ];

  expect(answers.map(fate)).toEqual(["quarantined untrusted_actor", "dropped rule_action", "routed"]);
});
