import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { WIDGETS } from "../test/support/harness.ts";
import { openings, percentile, round, type Signed, toSigned, WEBHOOK_PATH } from "./load.ts";
import { type Bench, withAirlock } from "./servers.ts";

const FLOOD_PER_SECOND = 500;
export const LABELS_PER_SECOND = 25;

/** From a maintainer's label on an outsider's held issue to the lane having the order, quiet and flooded in turn. */
export function floodLatency({ rounds, seconds }: { rounds: number; seconds: number }) {
  return withAirlock({ github: { limits: false } }, async (airlock) => {
    const { post, close } = poster(airlock);
    const times = { quiet: [] as number[][], flood: [] as number[][] };
    for (let turn = 0; turn <= rounds; turn++) {
      for (const phase of ["flood", "quiet"] as const) {
        const labels = await prepareLabels(airlock, LABELS_PER_SECOND * seconds, post);
        const flood = openings(
          airlock.github,
          phase === "flood" ? FLOOD_PER_SECOND * seconds : 0,
          "outsiders",
        );
        // Building the load leaves garbage, and collecting it is not what is being timed.
        await sleep(150);
        const [, taken] = await Promise.all([
          paced(flood, FLOOD_PER_SECOND, post),
          timeLabels(airlock, labels, post),
        ]);
        if (turn > 0) times[phase].push(taken);
      }
    }
    await close();
    const { quiet, flood } = times;
    // One pause of the whole machine, on either side, would decide the p99 of all labels together.
    const p99 = (all: number[][]) =>
      percentile(
        all.map((each) => percentile(each, 0.99)),
        0.5,
      );
    const pooled = (all: number[][], share: number) => percentile(all.flat(), share);
    return {
      flood_latency_ratio: round(p99(flood) / p99(quiet)),
      flood_latency_pooled_ratio: round(pooled(flood, 0.99) / pooled(quiet, 0.99)),
      quiet_p99_ms: round(p99(quiet)),
      flood_p99_ms: round(p99(flood)),
      quiet_p50_ms: round(pooled(quiet, 0.5)),
      flood_p50_ms: round(pooled(flood, 0.5)),
      flood_worst_ms: round(pooled(flood, 1)),
    };
  });
}

type Post = (delivery: Signed) => Promise<void>;

export function poster({ url }: Bench) {
  const pool = new Pool(url, { connections: 64 });
  const post: Post = async ({ headers, body }) => {
    const answer = await pool.request({ method: "POST", path: WEBHOOK_PATH, headers, body });
    await answer.body.dump();
    if (answer.statusCode !== 202) throw new Error(`a delivery got ${answer.statusCode}`);
  };
  return { post, close: () => pool.close() };
}

/** The milliseconds from each label to its order. */
export async function timeLabels(
  { receiver }: Bench,
  labels: { number: number; label: Signed }[],
  post: Post,
) {
  const times: number[] = [];
  const arrivals = new Map<number, () => void>();
  receiver.onRequest = ({ body }) => arrivals.get(JSON.parse(body).subject.number)!();
  await paced(labels, LABELS_PER_SECOND, async ({ number, label }) => {
    const started = performance.now();
    const arrived = new Promise<void>((resolve) => arrivals.set(number, resolve));
    await Promise.all([post(label), arrived.then(() => times.push(performance.now() - started))]);
  });
  return times;
}

async function prepareLabels({ github, ada }: Bench, count: number, post: Post) {
  await Promise.all(openings(github, count, "outsiders").map(post));
  return github
    .repo(WIDGETS)
    .threads.slice(-count)
    .map((issue) => ({
      number: issue.number,
      label: toSigned(github.build(() => void ada.label(issue, "agent:code"))[0]!),
    }));
}

/** Evenly spaced, whether or not earlier ones have been answered. Autocannon sends each second's share in a burst. */
export async function paced<T>(
  list: T[],
  perSecond: number,
  start: (each: T) => Promise<void>,
): Promise<void> {
  const began = performance.now();
  const running = [];
  for (const [index, each] of list.entries()) {
    const wait = began + (index * 1000) / perSecond - performance.now();
    if (wait > 0) await sleep(wait);
    running.push(start(each));
  }
  await Promise.all(running);
}
