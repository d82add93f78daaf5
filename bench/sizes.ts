import { POSTGRES } from "../test/support/database.ts";
import { CONFIG, until, WIDGETS, type WorldOptions } from "../test/support/harness.ts";
import { openings, rate, round, send, timed, toSigned, typical } from "./load.ts";
import { rulesFile } from "./rules.ts";
import { type Bench, withAirlock } from "./servers.ts";

// Each feature at its usual size, and at ten times that or at its limit.

const UNLIMITED = { github: { limits: false } };

function routedRate(airlock: Bench, count: number): Promise<number> {
  const { receiver, url, github } = airlock;
  return rate(
    url,
    () => openings(github, count, "ada"),
    async () => {
      await until(() => receiver.requests.length >= count, 120_000);
      receiver.requests.length = 0;
    },
  );
}

export async function rules() {
  const results: Record<string, number> = {};
  for (const count of [10, 256]) {
    await withAirlock({ ...UNLIMITED, files: { "rules.yml": rulesFile(count) } }, async (airlock) => {
      const { ada, github } = airlock;
      results[`routed_per_second_with_${count}_rules`] = await routedRate(airlock, 1000);
      const { checkRuns } = github.repo(CONFIG);
      results[`config_check_ms_with_${count}_rules`] = await typical(async () => {
        const before = checkRuns.length;
        await ada.openPull(CONFIG, {
          files: { "rules.yml": rulesFile(count).replace("agent:docs", `agent:${before}`) },
        });
        await until(() => checkRuns.length > before);
      }, 3);
    });
  }
  return results;
}

export async function trustLists() {
  const results: Record<string, number> = {};
  for (const count of [500, 5000]) {
    const users = Array.from({ length: count }, (_, n) => `member-${n}`);
    await withAirlock({ github: { limits: false, users } }, async (airlock) => {
      const files = { "trust.yml": `github:\n  trusted_actors:\n    logins: [ada, ${users.join(", ")}]\n` };
      results[`adopt_ms_with_${count}_names`] = round(
        await timed(async () => {
          await airlock.ada.commit(CONFIG, files);
          await until(async () =>
            (await airlock.rows("notes")).some(({ value }) => value.includes(`"member-${count - 1}":`)),
          );
        }),
      );
      results[`held_per_second_with_${count}_names`] = await rate(airlock.url, () =>
        openings(airlock.github, 3000, "outsiders"),
      );
    });
  }
  return results;
}

export function bodies() {
  return withAirlock(UNLIMITED, async (airlock) => {
    const { url, github, ada, receiver } = airlock;
    const results: Record<string, number> = {};
    for (const kilobytes of [25, 256]) {
      results[`held_per_second_with_${kilobytes}_kb_body`] = await rate(url, () =>
        openings(github, 200, "outsiders", kilobytes * 1024),
      );
      const issues = github.repo(WIDGETS).threads.slice(-5);
      results[`promotion_ms_with_${kilobytes}_kb_body`] = await typical(async () => {
        const arrived = new Promise((resolve) => (receiver.onRequest = resolve));
        await Promise.all([ada.label(issues.pop()!, "agent:code"), arrived]);
      });
    }
    for (const megabytes of [2.5, 25]) {
      for (const [who, outcome] of [
        ["outsiders", "held"],
        ["ada", "routed"],
      ] as const) {
        const padding = Array.from({ length: megabytes * 10_000 }, (_, n) => ({ n, text: "x".repeat(75) }));
        const load = openings(github, 3, who).map(({ body }) =>
          toSigned(github.sign("issues", { ...JSON.parse(String(body)), padding })),
        );
        results[`${outcome}_ms_with_${megabytes}_mb_payload`] = await typical(
          () => send(url, [load.pop()!]),
          3,
        );
      }
    }
    return results;
  });
}

/** PostgreSQL is measured where AIRLOCK_TEST_POSTGRES names a server. */
export async function stores() {
  const results: Record<string, number> = {};
  const kinds: [string, WorldOptions][] = [
    ["sqlite", {}],
    ...(POSTGRES ? [["postgres", { postgres: POSTGRES }] as [string, WorldOptions]] : []),
  ];
  for (const [name, options] of kinds) {
    await withAirlock({ ...UNLIMITED, ...options }, async (airlock) => {
      results[`routed_per_second_on_${name}`] = await routedRate(airlock, 2000);
      results[`held_per_second_on_${name}`] = await rate(airlock.url, () =>
        openings(airlock.github, 4000, "outsiders"),
      );
    });
  }
  return results;
}
