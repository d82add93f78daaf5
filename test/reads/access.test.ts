import { formatProblem, parseConfig } from "../../src/config/load-config.ts";
import { DESK, WIDGETS } from "../support/harness.ts";
import type { Agent } from "../support/mcp.ts";
import { READER, requestsOf, SETTLED, useReading } from "./given.ts";

const { start, http, stdio } = useReading();

/** What every tool says of a repo. */
async function answers(agent: Agent, name: string): Promise<string[]> {
  const [owner, repo] = name.split("/");
  const results = [
    await agent.raw("issue_read", { owner, repo, method: "get", issue_number: 1 }),
    await agent.raw("pull_request_read", { owner, repo, method: "get_diff", pullNumber: 2 }),
    await agent.raw("list_issues", { owner, repo }),
    await agent.raw("list_pull_requests", { owner, repo }),
  ];
  return results.map(({ isError, text }) => (isError ? text : "read"));
}
const READ = ["read", "read", "read", "read"];

test("a reader sees only its tenant's watched public repos, and a person only what their token can", async () => {
  const world = await start({
    settings: 'repos: ["widget*", "airlock-*", airlock-config, secret, old]',
    github: { orgs: { acme: { members: ["grace"] }, beta: { admins: ["bob"] } } },
    env: { AIRLOCK_SECRET__BETA__CLOUD: "another-secret-0123456789" },
  });
  const { ada, github } = world;
  await world.outsider.openIssue(WIDGETS);
  await ada.openPull(WIDGETS);
  await world.settle();
  const repos = {
    secret: "private",
    "widget-plans": "private",
    "widget-inside": "internal",
    other: "public",
    old: "public",
  } as const;
  for (const [name, visibility] of Object.entries(repos))
    await ada.createRepo(`acme/${name}`, { visibility });
  for (const name of [...Object.keys(repos).map((repo) => `acme/${repo}`), "beta/widgets"]) {
    await ada.openIssue(name);
    await ada.openPull(name);
  }
  await ada.renameRepo("acme/old", "renamed");
  await ada.renameRepo(DESK, "moved-desk");
  await ada.renameRepo("acme/moved-desk", "airlock-quarantine");
  github.grant(DESK, "guest");
  await world.settle();

  const [reader, maintainer, guest] = [
    await http(world, READER),
    await http(world),
    await stdio(world, github.token("guest")),
  ];
  const refused = await answers(reader, "acme/widget-that-is-not");
  expect(refused).toEqual(READ.map(() => expect.stringMatching(/^not_found: there is no such repo/)));
  const closed = [
    "widget-plans",
    "widget-inside",
    "other",
    "old",
    "airlock-quarantine",
    "AIRLOCK-Quarantine",
    "moved-desk",
    "airlock-config",
  ];
  for (const agent of [reader, maintainer, guest]) {
    expect(await answers(agent, "Acme/Widgets")).toEqual(READ);
    for (const repo of closed) expect([repo, await answers(agent, `acme/${repo}`)]).toEqual([repo, refused]);
    expect(await answers(agent, "acme/secret")).toEqual(agent === maintainer ? READ : refused);
    expect(await answers(agent, "beta/widgets")).toEqual(READ.map(() => expect.stringMatching(/^not_found/)));
  }
  expect(new Set(await requestsOf(world, () => answers(maintainer, WIDGETS)))).toEqual(new Set(["user:ada"]));

  github.hold();
  await ada.setVisibility(WIDGETS, "private");
  expect(await answers(reader, WIDGETS)).toEqual(refused);
});

test("a stranger is not let in, and what is not a GitHub token is never shown to GitHub", async () => {
  const world = await start();
  const stranger = world.github.token("newcomer");
  await expect(http(world, stranger)).rejects.toThrow(/GitHub token that can read the quarantine repo/);
  expect((await (await stdio(world, stranger)).raw("list_issues")).text).toMatch(/token cannot read/);
  expect(
    await requestsOf(world, () => expect(http(world, `${READER}x`)).rejects.toThrow(/classifier or reader/)),
  ).toEqual([]);
  const reader = await http(world, READER);
  await expect(reader.raw("list_quarantined")).rejects.toThrow(/not found/);
  const asReader = await fetch(`${world.url}/api/tenants/acme/items`, {
    headers: { authorization: `Bearer ${READER}` },
  });
  expect(asReader.status).toBe(404);
});

test("a sign-in ends ten minutes after the access that it was for", async () => {
  const world = await start();
  world.github.grant(DESK, "guest");
  const guest = await stdio(world, world.github.token("guest"));
  await guest.call("list_issues");
  world.github.repo(DESK).collaborators.clear();
  world.skip(600_001);
  await expect(guest.call("list_issues")).rejects.toThrow(/token cannot read/);
});

test("wrong tokens are throttled, and whoever has signed in before goes on", async () => {
  const world = await start();
  const status = async (token: string) =>
    (await fetch(`${world.url}/api/tenants/acme/status`, { headers: { authorization: `Bearer ${token}` } }))
      .status;
  const known = world.github.token("ada");
  expect(await status(known)).toBe(200);
  let statuses: number[] = [];
  const flood = async () =>
    (statuses = await Promise.all(Array.from({ length: 60 }, (_, n) => status(`ghp_wrong${n}`))));
  expect(await requestsOf(world, flood)).toHaveLength(20);
  expect(new Set(statuses)).toEqual(new Set([404, 429]));
  expect(await status(known)).toBe(200);
  world.skip(SETTLED);
  expect(await status(world.github.token("ada"))).toBe(200);
});

test("behind a reverse proxy, an outsider's wrong tokens keep nobody else from signing in", async () => {
  const world = await start();
  const status = async (token: string, from: string) => {
    const headers = { authorization: `Bearer ${token}`, "x-forwarded-for": from };
    return (await fetch(`${world.url}/api/tenants/acme/status`, { headers })).status;
  };
  // The proxy puts the address that it saw after whatever the sender claims.
  for (let n = 0; n < 20; n++) await status(`ghp_wrong${n}`, `192.0.2.7, 2001:db8::${n + 1}`);
  expect(await status("ghp_wrong", "[2001:db8::ff]:4711")).toBe(429);
  expect(await status(world.github.token("ada"), "192.0.2.7")).toBe(200);
});

test("a hosted reader is not told the name of the quarantine repo", async () => {
  const world = await start();
  const issue = await world.outsider.openIssue(WIDGETS);
  await world.advance(SETTLED);
  await world.ada.label(issue, "agent:code");
  await world.advance(SETTLED);
  await world.outsider.edit(issue, { body: "Changed." });
  await world.settle();
  expect((await (await http(world)).issue(issue)).how_to_approve).toContain(
    "in the repo airlock-quarantine,",
  );
  expect((await (await http(world, READER)).issue(issue)).how_to_approve).toContain(
    "the change in quarantine,",
  );
});

test("a discard, a block and a pause reach readers; a classifier's release does not", async () => {
  const classifiers = "classifiers: { sorter: { secret: SORTER, no_tools: true, lanes: [triage] } }";
  const world = await start({
    settings: classifiers,
    env: { AIRLOCK_SECRET__ACME__SORTER: "sorter-0123456789abcdef" },
  });
  const [released, discarded] = [
    await world.outsider.openIssue(WIDGETS),
    await world.outsider.openIssue(WIDGETS),
  ];
  const blocked = await world.github.as("grace").openIssue(WIDGETS);
  await world.settle();
  await world.advance(SETTLED);
  const [{ id }] = (await world.api("items")).body.items;
  await (
    await http(world, "sorter-0123456789abcdef")
  ).client.callTool({ name: "release_quarantined", arguments: { id } });
  await world.ada.label(
    world.held().find(({ title }) => title.includes(discarded.ref))!,
    "airlock:discard",
  );
  await world.settle();
  expect(world.orders()).toMatchObject([{ subject: { number: released.number } }]);

  const agent = await http(world);
  expect(await agent.issue(blocked)).toMatchObject({ author_trusted: true });
  const trust = "github:\n  trusted_actors: { logins: [ada] }\n  blocked: { logins: [grace] }\n";
  await world.configure({ settings: classifiers, files: { "trust.yml": trust } });
  expect((await agent.call("list_issues")).issues.map(({ reason }: any) => reason)).toEqual([
    "blocked",
    "discarded",
    "unreviewed",
  ]);
  await world.configure({ settings: "paused: true" });
  await expect(agent.issue(blocked)).rejects.toThrow(/paused/);
});

test("those who are trusted by their permission are known from the first read", async () => {
  const world = await start({ files: { "trust.yml": "github:\n  trusted_actors: { permission: write }\n" } });
  world.github.hold();
  await world.github.as("linus").openIssue(WIDGETS);
  await world.outsider.openIssue(WIDGETS);
  const { issues } = await (await http(world)).call("list_issues");
  expect(issues).toMatchObject([{ withheld: true }, { author_trusted: true }]);
});

test("a permission counts in its own repo, and not on a list that is overdue", async () => {
  const world = await start({ files: { "trust.yml": "github:\n  trusted_actors: { permission: write }\n" } });
  await world.ada.createRepo("acme/gadgets");
  await world.ada.setCollaborator(WIDGETS, "kay", "write");
  const kay = world.github.as("kay");
  const [here, there] = [await kay.openIssue(WIDGETS), await kay.openIssue("acme/gadgets")];
  await world.settle();
  const reader = await http(world, READER);
  expect(await reader.issue(here)).toMatchObject({ author_trusted: true });
  expect(await reader.issue(there, "get", { repo: "gadgets" })).toMatchObject({ withheld: true });

  world.github.build(() => world.ada.setCollaborator(WIDGETS, "kay", null));
  const mend = world.github.fail({ path: "/collaborators", status: 502 });
  await world.advance(16 * 60_000);
  await expect(reader.issue(here)).rejects.toThrow(/the read failed/);
  mend();
  expect(await reader.issue(here)).toMatchObject({ withheld: true });
});

test("a failure of GitHub is an error in Airlock's words", async () => {
  const world = await start();
  const issue = await world.ada.openIssue(WIDGETS);
  const agents = [await http(world), await stdio(world)];
  await expect(agents[1]!.pull(issue)).rejects.toThrow(
    "not_found: this repo has no pull request with the number 1",
  );
  await world.settle();
  world.github.fail({ path: /graphql/, status: 502 });
  for (const agent of agents)
    await expect(agent.issue(issue)).rejects.toThrow(/^the read failed \(HttpError 502\)/);
});

test("a reader needs a secret of its own", () => {
  const settings = "classifiers: { a: { secret: ONE, no_tools: true } }\nreaders: { b: { secret: one } }";
  expect(parseConfig({ "airlock.yml": settings }).problems.map(formatProblem)).toEqual([
    expect.stringMatching(/^airlock.yml:2: .*a reader needs a secret of its own/),
  ]);
});
