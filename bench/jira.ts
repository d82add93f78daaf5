import { startWorld } from "../test/support/harness.ts";
import { startJira } from "../test/support/jira/index.ts";
import { runCli } from "../test/support/run-cli.ts";
import { round, timed } from "./load.ts";

const CANARY = /canary-[a-z]+-\d+/g;
const LONG_AGO = 30 * 86_400_000;

/** Whole cycles of `airlock jira poll --once`, on a project whose issues each have one old comment. */
async function poll(count: number, andAfter: boolean) {
  let past = LONG_AGO;
  const site = await startJira({ now: () => Date.now() - past });
  site.rolesHidden = false;
  const people = Array.from({ length: 20 }, (_, n) =>
    site.addUser(`developer-${n}`, ["Developers"], {
      displayName: `canary-name-${n}`,
      emailAddress: `canary-mail-${n}@acme.example`,
    }),
  );
  const by = (n: number) => people[n % people.length]!;
  const issues = Array.from({ length: count }, (_, n) => {
    const issue = site.create(by(n), {
      summary: `canary-old-${n}`,
      description: `canary-description-${n}`,
      customfield_1: `canary-field-${n}`,
    });
    site.comment(issue, by(n + 1), `canary-comment-${n}`);
    return issue;
  });
  past = 0;

  const connection = { base_url: site.url, email: site.email, secret: "JIRA" };
  const driver = {
    type: "jira-poll",
    name: "jira",
    connection,
    repo: "acme/widgets",
    queries: ["project = PROJ AND status != Done"],
    commands: ["/triage"],
  };
  const world = await startWorld({
    start: false,
    postgres: "",
    settings: `poll: ${JSON.stringify({ input_drivers: [driver] })}`,
    files: {
      "trust.yml": "jira:\n  trusted_actors: { roles: [Developers] }\n",
      "rules.yml": "default_action: { drop: true }\n",
    },
    env: { AIRLOCK_SECRET__ACME__JIRA: site.token, LOG_LEVEL: "info" },
  });
  async function cycle(): Promise<number> {
    const before = site.requests;
    const { code, stdout, stderr } = await runCli(["jira", "poll", "--once"], { env: world.env });
    if (code !== 0) throw new Error(`the poll failed: ${stdout}${stderr}`);
    return site.requests - before;
  }

  try {
    await cycle();
    const idle = await cycle();
    for (const [n, issue] of issues.entries()) site.edit(issue, by(n), { summary: `Build ${n} fails` });
    site.create(by(0), { summary: "canary-secured-0", security: "Staff" });
    let requests = 0;
    const before = process.cpuUsage();
    const ms = await timed(async () => (requests = await cycle()));
    const standInMs = process.cpuUsage(before).user / 1000;
    const found = (await world.rows("deliveries")).length;
    if (found !== count) throw new Error(`${found} of ${count} changes were found`);
    return {
      idle,
      requests,
      ms: round(ms),
      standInMs: round(standInMs),
      // Until they leave the overlap, the changed issues' ids are listed again in each cycle.
      idleAfter: andAfter ? await cycle() : 0,
      canaries: new Set(site.sent().match(CANARY)).size,
    };
  } finally {
    await world.close();
    await site.stop();
  }
}

export async function jira(quick: boolean) {
  const { idle, requests, canaries, ms, standInMs, idleAfter } = await poll(1000, !quick);
  const goals = {
    jira_idle_requests: idle,
    jira_1000_requests: requests,
    jira_canaries: canaries,
    jira_1000_ms: ms,
    jira_1000_stand_in_cpu_ms: standInMs,
  };
  if (quick) return goals;
  const large = await poll(10_000, false);
  return {
    ...goals,
    jira_idle_requests_just_after: idleAfter,
    jira_10000_requests: large.requests,
    jira_10000_ms: large.ms,
    jira_10000_stand_in_cpu_ms: large.standInMs,
  };
}
