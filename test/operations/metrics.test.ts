import { useWorlds, WIDGETS } from "../support/harness.ts";
import { METRICS, MINUTE, scrape } from "./given.ts";

const startWorld = useWorlds();

test("metrics are closed without a token, and need it once it is set", async () => {
  const world = await startWorld();
  const get = async (token: string) =>
    (await fetch(`${world.url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).status;
  expect([await get(""), await get("undefined")]).toEqual([404, 404]);
  await world.stop();
  Object.assign(world.env, METRICS);
  await world.start();
  expect([await get(""), await get("wrong"), await get(METRICS.AIRLOCK_METRICS_TOKEN)]).toEqual([
    401, 401, 200,
  ]);
});

test("metrics count what happened, and neither they nor the log show a tenant's text", async () => {
  const rules = `rules:
  - { id: broken, expr: 'if .payload.issue.title == "fault" then error(.payload.issue.body) else true end', action: { queue: triage } }`;
  const world = await startWorld({ env: METRICS, files: { "rules.yml": rules } });
  const stranger = world.github.as("CANARY-login");
  await world.ada.openIssue(WIDGETS, { body: "CANARY" });
  await world.ada.openIssue(WIDGETS, { title: "fault", body: "CANARY" });
  for (const title of ["CANARY", "CANARY 2"]) await stranger.openIssue(WIDGETS, { title, body: "CANARY" });
  await world.advance(2 * MINUTE);
  await world.ada.label(world.held().at(-1)!, "airlock:discard");
  await world.settle();

  const series = await scrape(world);
  expect(series).toMatchObject({
    'airlock_deliveries_total{tenant="acme",source="github",disposition="routed"}': 1,
    'airlock_deliveries_total{tenant="acme",source="github",disposition="faulted"}': 1,
    'airlock_deliveries_total{tenant="acme",source="github",disposition="quarantined"}': 2,
    'airlock_faults_total{tenant="acme",cause="error"}': 1,
    'airlock_recent_faults{tenant="acme"}': 1,
    'airlock_items_held{tenant="acme",reason="rule_fault"}': 1,
    'airlock_items_held{tenant="acme",reason="untrusted_actor"}': 1,
    'airlock_resolutions_total{tenant="acme",outcome="discarded",by="human"}': 1,
    'airlock_lane_backlog{tenant="acme",lane="triage"}': 0,
  });
  expect(series['airlock_oldest_item_age_seconds{tenant="acme"}']).toBeGreaterThanOrEqual(120);
  const writes = world.github.requests.filter(
    ({ method, path }) => method !== "GET" && path.startsWith("/repos"),
  );
  expect(series['airlock_write_budget_remaining{tenant="acme"}']).toBe(490 - writes.length);
  expect(series.airlock_last_catch_up_timestamp_seconds).toBeGreaterThan((world.now() - MINUTE) / 1000);
  expect(`${Object.keys(series).join()} ${world.logs.join()}`).not.toMatch(/canary/i);
});
