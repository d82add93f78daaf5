import { setTimeout as sleep } from "node:timers/promises";
import { removeHidden } from "../src/text/hidden-text.ts";
import { costlyText } from "../test/support/costly-text.ts";
import { until, WIDGETS } from "../test/support/harness.ts";
import { LABELS_PER_SECOND, paced, poster, timeLabels } from "./latency.ts";
import { percentile, round, toSigned } from "./load.ts";
import { type Bench, withAirlock } from "./servers.ts";

const COMMENTS = 100;
const UNLIMITED = { github: { limits: false } };

const range = (length: number) => Array.from({ length }, (_, n) => n);

/**
 * From a maintainer's label to the lane, when quiet and while one outsider posts costly comments on a held issue.
 * Each round has a new server, because one whose write budget is spent would render nothing.
 */
export async function costlyLatency({ rounds, seconds }: { rounds: number; seconds: number }) {
  const times = { quiet: [] as number[], flood: [] as number[] };
  for (let turn = 0; turn < rounds; turn++) {
    await withAirlock(UNLIMITED, async (airlock) => {
      const { github, outsider } = airlock;
      const { post, close } = poster(airlock);
      const issue = await outsider.openIssue(WIDGETS);
      await until(() => airlock.held().length > 0);
      const comments = range(COMMENTS).map((n) =>
        toSigned(github.build(() => void outsider.comment(issue, costlyText(n)))[0]!),
      );
      const [warmUp, quiet, flood] = [1, seconds, seconds].map((each) =>
        labels(airlock, each * LABELS_PER_SECOND),
      );
      await timeLabels(airlock, warmUp!, post);
      await sleep(150);
      times.quiet.push(...(await timeLabels(airlock, quiet!, post)));
      const [taken] = await Promise.all([
        timeLabels(airlock, flood!, post),
        paced(comments, COMMENTS / seconds, post),
      ]);
      times.flood.push(...taken);
      await close();
    });
  }
  const [quiet, flood] = [percentile(times.quiet, 0.9), percentile(times.flood, 0.9)];
  return {
    costly_text_latency_ratio: round(flood / quiet),
    costly_text_quiet_p90_ms: round(quiet),
    costly_text_flood_p90_ms: round(flood),
  };
}

/** Labels on reports that need cleaning. Airlock is not told of their opening, so it writes no issue for them. */
function labels({ github, ada }: Bench, count: number) {
  const { threads } = github.repo(WIDGETS);
  return range(count).map(() => {
    const body = `<!-- Say what happened -->\nBuild ${threads.length} fails.\n\n![log](https://a.example/log.png)`;
    github.build(() => void github.as("reporter").openIssue(WIDGETS, { body }));
    const issue = threads.at(-1)!;
    return {
      number: issue.number,
      label: toSigned(github.build(() => void ada.label(issue, "agent:code"))[0]!),
    };
  });
}

const SHAPES = {
  tables: (bytes: number) => costlyText(0, bytes),
  log: (bytes: number) => "".padEnd(bytes, "12:00:00 [INFO] at Job.<init>(Job.java:1) https://a.example/b\n"),
  brackets: (bytes: number) => "".padEnd(bytes, "![a]([`<!--"),
};

/** CPU time, by a text's length and by the number of comments. */
export async function textSizes() {
  const results: Record<string, number> = {};
  for (const [shape, make] of Object.entries(SHAPES)) {
    for (const kilobytes of [16, 64, 256]) {
      const text = `<!-- a -->\n${make(kilobytes * 1024)}`;
      const times = range(5).map(() => {
        const before = process.cpuUsage();
        if (removeHidden(text, "markdown").unchecked) throw new Error(`${shape} could not be checked`);
        const { user, system } = process.cpuUsage(before);
        return (user + system) / 1000;
      });
      results[`clean_ms_with_${kilobytes}_kb_of_${shape}`] = round(percentile(times, 0.5));
    }
  }

  await withAirlock(UNLIMITED, async (airlock) => {
    const { github, ada, receiver } = airlock;
    async function cpuMs(work: () => Promise<unknown>) {
      const total = () => airlock.cpu().main + airlock.cpu().others;
      const before = total();
      await work();
      return round((total() - before) / 1000);
    }
    let texts = 0;
    // The first count warms the threads up. An issue shows only the comments that fit in its body.
    for (const [turn, count] of [20, 2, 20].entries()) {
      const outsider = github.as(`outsider-${turn}`);
      const issue = await outsider.openIssue(WIDGETS);
      const text = () => airlock.held().find(({ title }) => title.includes(issue.ref))?.body ?? "";
      results[`hold_and_show_ms_with_${count}_comments`] = await cpuMs(async () => {
        await Promise.all(range(count).map(() => outsider.comment(issue, costlyText(texts++, 1000))));
        await until(() => text().split("`/release ").length > count + 1, 30_000);
      });
    }
    for (const count of [200, 20, 200]) {
      github.build(() => void airlock.outsider.openIssue(WIDGETS));
      const issue = github.repo(WIDGETS).threads.at(-1)!;
      github.build(() => range(count).forEach(() => void ada.comment(issue, costlyText(texts++, 1000))));
      results[`order_ms_with_${count}_comments`] = await cpuMs(() =>
        Promise.all([
          new Promise((resolve) => (receiver.onRequest = resolve)),
          ada.label(issue, "agent:code"),
        ]),
      );
    }
  });
  return results;
}
