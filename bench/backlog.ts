import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { runSql } from "../test/support/database.ts";
import { DESK, until } from "../test/support/harness.ts";
import { openings, percentile, round, send, timed, typical } from "./load.ts";
import { type Bench, withAirlock } from "./servers.ts";

const STEP = 5000;
const TOKEN = "a-token-for-the-benchmark";
const OPTIONS = {
  settings: "classifiers: { sorter: { secret: SORTER, no_tools: true, lanes: [triage] } }",
  env: { AIRLOCK_SECRET__ACME__SORTER: TOKEN, AIRLOCK_METRICS_TOKEN: TOKEN },
};

/** Everything that could slow down as held items pile up. */
export function backlog() {
  return withAirlock(OPTIONS, async (airlock) => {
    const results: Record<string, number> = {};
    for (let held = STEP; held <= 100_000; held += STEP) {
      await send(airlock.url, openings(airlock.github, STEP, "outsiders"));
      if (held % 25_000 === 0) results[`memory_mb_at_${held}`] = airlock.memory().now;
      if (held !== 10_000 && held !== 100_000) continue;
      for (const [name, ms] of Object.entries(await reads(airlock))) results[`${name}_ms_at_${held}`] = ms;
    }
    results.memory_peak_mb = airlock.memory().peak;
    results.intake_with_100000_held_vs_none = await againstEmpty(airlock);

    const count = async () => (await airlock.api("status")).body.sources[0].held;
    const items = await count();
    await airlock.restart(() =>
      runSql(airlock.env.DATABASE_URL!, "update items set at = at - 40 * 86400000"),
    );
    results.expired_per_second = round(
      (items * 1000) /
        (await timed(() =>
          until(async () => (await airlock.api("items?limit=1")).body.items.length === 0, 600_000),
        )),
    );
    return results;
  });
}

/** In turn with a new server, which holds nothing but its warm-up and these rounds. */
function againstEmpty(full: Bench): Promise<number> {
  return withAirlock({}, async (empty) => {
    const speed = async ({ url, github }: Bench) =>
      STEP / (await send(url, openings(github, STEP, "outsiders")));
    await speed(empty);
    const ratios = [];
    for (let turn = 0; turn < 3; turn++) ratios.push((await speed(full)) / (await speed(empty)));
    return round(percentile(ratios, 0.5));
  });
}

async function reads(airlock: Bench) {
  const headers = { authorization: `Bearer ${TOKEN}` };
  const mcp = new Client({ name: "bench", version: "1" });
  await mcp.connect(
    new StreamableHTTPClientTransport(new URL(`${airlock.url}/mcp`), { requestInit: { headers } }),
  );
  async function call(name: string, input: Record<string, unknown>): Promise<any> {
    const result = await mcp.callTool({ name, arguments: input });
    if (result.isError) throw new Error(`${name} failed`);
    return result.structuredContent;
  }
  async function cli(...args: string[]) {
    if ((await airlock.cli(args)).code !== 0) throw new Error(`airlock ${args.join(" ")} failed`);
  }
  const ids: string[] = (await call("list_quarantined", {})).items.map(({ id }: any) => id);
  const times = {
    status: await typical(() => airlock.api("status")),
    list: await typical(() => airlock.api("items")),
    list_with_no_match: await typical(() => airlock.api("items?author=nobody")),
    explain: await typical(() => airlock.api("explain?url=acme/widgets%239000")),
    metrics: await typical(async () => (await fetch(`${airlock.url}/metrics`, { headers })).text()),
    cli_status: await typical(() => cli("status"), 3),
    cli_list: await typical(() => cli("quarantine", "list"), 3),
    mcp_list: await typical(() => call("list_quarantined", {})),
    mcp_get: await typical(() => call("get_quarantined", { id: ids[0] })),
    mcp_release: await typical(() => call("release_quarantined", { id: ids.pop(), lane: "triage" })),
    mcp_discard: await typical(() => call("discard_quarantined", { id: ids.pop(), reason: "spam" })),
  };
  await mcp.close();
  if (airlock.github.issues(DESK).length === 0) throw new Error("no issue was written");
  return times;
}
