import autocannon from "autocannon";
import type { Delivery, GitHub } from "../test/support/github/index.ts";
import { WIDGETS } from "../test/support/harness.ts";

export interface Signed {
  headers: Record<string, string>;
  body: Buffer;
}

export const CONNECTIONS = 32;
export const WEBHOOK_PATH = "/api/github/webhooks";

const PROSE =
  "The build fails after the upgrade. Steps: install, run `make test`, and read the log. It worked before. ";

/** Signed `issues.opened` deliveries, each a new issue. Outsiders are 200 accounts in turn. */
export function openings(
  github: GitHub,
  count: number,
  who: "ada" | "outsiders",
  bodyBytes = 2000,
): Signed[] {
  const threads = github.repo(WIDGETS).threads;
  const prose = PROSE.repeat(Math.ceil(bodyBytes / PROSE.length)).slice(0, bodyBytes);
  return Array.from({ length: count }, () => {
    const number = threads.length;
    const person = github.as(who === "ada" ? who : `outsider-${number % 200}`);
    return toSigned(
      github.build(() => void person.openIssue(WIDGETS, { title: `Build ${number} fails`, body: prose }))[0]!,
    );
  });
}

export function toSigned({ headers, body }: Delivery): Signed {
  return { headers, body: Buffer.from(body) };
}

/** Sends each delivery once, and returns the seconds that it took. Any answer but a 2xx ends the run. */
export async function send(url: string, deliveries: Signed[], connections = CONNECTIONS): Promise<number> {
  let next = 0;
  let ended = 0;
  const started = performance.now();
  const result = await autocannon({
    url: url + WEBHOOK_PATH,
    method: "POST",
    connections: Math.min(connections, deliveries.length),
    amount: deliveries.length,
    timeout: 60,
    bailout: 1,
    sampleInt: 20,
    requests: [
      {
        // It builds a connection's next request before it knows whether there will be one.
        setupRequest: (request: object) => ({
          ...request,
          ...deliveries[Math.min(next++, deliveries.length - 1)],
        }),
        onResponse: (_status: number, body: string) => {
          if (body.includes("duplicate")) throw new Error("a delivery was sent twice");
          ended = performance.now();
        },
      },
    ],
  });
  if (result["2xx"] !== deliveries.length)
    throw new Error(`${result["2xx"]} of ${deliveries.length} deliveries were taken`);
  return (ended - started) / 1000;
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]!;
}

export function round(value: number): number {
  return Number(value.toPrecision(3));
}

export async function timed(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The median time of a few runs, in milliseconds. */
export async function typical(work: () => unknown, runs = 5): Promise<number> {
  const times = [];
  for (let run = 0; run < runs; run++) times.push(await timed(work));
  return round(percentile(times, 0.5));
}

/** Deliveries a second: the median of three rounds, after one to warm up. */
export async function rate(
  url: string,
  build: () => Signed[],
  between?: () => Promise<unknown>,
): Promise<number> {
  const rates = [];
  for (let turn = 0; turn < 4; turn++) {
    const load = build();
    rates.push(load.length / (await send(url, load)));
    await between?.();
  }
  return round(percentile(rates.slice(1), 0.5));
}
