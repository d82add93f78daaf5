import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { readKey } from "../../src/config/operator.ts";
import { useWorlds } from "../support/harness.ts";
import { METRICS } from "./given.ts";

const startWorld = useWorlds();
const PAGES = ["docs/operations.md", "docs/server.md"].map((page) => readFileSync(page, "utf8")).join("\n");
const ALERTS = readFileSync("docs/prometheus/alerts.yml", "utf8");
const matches = (text: string, pattern: RegExp) => [
  ...new Set([...text.matchAll(pattern)].map(([, name]) => name!)),
];

test("the manual names every variable that the code reads", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".ts"),
  );
  const source = files.map((name) => readFileSync(`src/${name}`, "utf8")).join("\n");
  const variables = matches(source, /(?:(?<!\{\{ )\benv\.|\(\s*env,\s*")([A-Z][A-Z_]+)/g);
  expect(variables).toEqual(expect.arrayContaining(["AIRLOCK_URL", "AIRLOCK_JOURNAL_DAYS", "APP_ID"]));
  expect(variables.filter((name) => !PAGES.includes(`\`${name}\``))).toEqual([]);
});

test("the manual names every metric and alert, and no alert reads a metric that does not exist", async () => {
  const world = await startWorld({ env: METRICS });
  const headers = { authorization: `Bearer ${METRICS.AIRLOCK_METRICS_TOKEN}` };
  const metrics = matches(await (await fetch(`${world.url}/metrics`, { headers })).text(), /^# TYPE (\w+)/gm);
  expect(matches(PAGES, /`(airlock_\w+)`/g).sort()).toEqual(metrics.toSorted());
  expect(matches(PAGES, /`(Airlock[A-Z]\w+)`/g).sort()).toEqual(matches(ALERTS, /alert: (\w+)/g).sort());
  expect(metrics).toEqual(expect.arrayContaining(matches(ALERTS, /\b(airlock_\w+)/g)));
});

test("the operations page's command prints the key that the webhook secret gives", () => {
  const env = { PATH: process.env.PATH, WEBHOOK_SECRET: "the old secret" };
  const printed = execFileSync("sh", ["-c", /^printf .*/m.exec(PAGES)![0]], { env, encoding: "utf8" });
  expect(printed.trim()).toBe(readKey(env));
});
