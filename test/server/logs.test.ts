import { CONFIG, useWorlds, WIDGETS } from "../support/harness.ts";
import { rulesFile } from "./traffic.ts";

const startWorld = useWorlds();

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
