import { CONFIG, type World } from "../support/harness.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const METRICS = { AIRLOCK_METRICS_TOKEN: "scrape-token" };

/** Whatever passes the gate goes to the receiver. */
export const ROUTE_ALL = {
  "rules.yml": "rules:\n  - { id: all, expr: 'true', action: { queue: triage } }\n",
};

export const TWO_TENANTS = {
  orgs: { acme: { members: ["grace"] }, beta: { admins: ["bob"], members: ["ada2"] } },
};

export async function post(
  url: string,
  { headers, body }: { headers: Record<string, string>; body: string | Buffer },
) {
  const response = await fetch(url, { method: "POST", headers, body });
  return { status: response.status, body: (await response.json()) as any };
}

/** Each series by its name and labels, as in `airlock_items_held{tenant="acme",reason="paused"}`. */
export async function scrape({ url }: { url: string }): Promise<Record<string, number>> {
  const headers = { authorization: `Bearer ${METRICS.AIRLOCK_METRICS_TOKEN}` };
  const text = await (await fetch(`${url}/metrics`, { headers })).text();
  return Object.fromEntries(
    [...text.matchAll(/^(airlock_\S+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );
}

/** The signed delivery of a new issue, which nothing has sent yet. */
export function newIssue({ github }: World, login: string, body: string, repo = "acme/widgets") {
  return github.build(() => void github.as(login).openIssue(repo, { body }))[0]!;
}

export function trustOnly(world: World, ...logins: string[]) {
  return world.ada.commit(CONFIG, {
    "trust.yml": `github:\n  trusted_actors: { logins: [${logins.join(", ")}] }\n`,
  });
}
