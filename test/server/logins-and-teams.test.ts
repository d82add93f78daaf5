import { useWorlds, WIDGETS } from "../support/harness.ts";
import { fate, HELD, promote, trustFile } from "./traffic.ts";

const startWorld = useWorlds();

const MINUTE = 61_000;
const withTeam = (actors = "teams: [maintainers]") =>
  startWorld({
    github: { orgs: { acme: { teams: { maintainers: ["linus", "kay"], docs: ["linus"] } } } },
    files: { "trust.yml": trustFile(actors) },
  });

test("a login that was freed and claimed by another id is not trusted, through commits and restarts", async () => {
  const files = { "trust.yml": trustFile("logins: [ada, linus]") };
  const world = await startWorld({ files });
  expect(await promote(world, "linus")).toBe("routed");
  await world.settle();
  world.github.claimLogin("linus");
  expect(await promote(world, "linus")).toBe(HELD);

  await world.configure({ files: { "trust.yml": "github: [" } });
  await world.configure({ files, settings: "settle_seconds: 5" });
  await world.stop();
  await world.start();
  expect([await promote(world, "linus"), await promote(world)]).toEqual([HELD, "routed"]);
});

test("whoever registers a misspelt login is not trusted, and the owner is told of it", async () => {
  const world = await startWorld({ files: { "trust.yml": trustFile("logins: [ada, linsu]") } });
  expect(world.told()).toMatch(/Unknown logins[^]*`linsu`/);
  world.github.user("linsu");
  await world.advance(MINUTE);
  expect(await promote(world, "linsu")).toBe(HELD);
});

test("5,000 logins are pinned once, a hundred a request, even when many do not exist", async () => {
  const names = Array.from({ length: 4997 }, (_, n) => `person-${n}`);
  const bots = ["labeler[bot]", "Copilot"];
  const trust = trustFile(`logins: ${JSON.stringify([...names, ...bots, "ada"])}, bots_may_promote: true`);
  const users = [...names.slice(500), ...bots];
  const world = await startWorld({ files: { "trust.yml": trust }, github: { users } });
  await world.advance(MINUTE);
  const lookUps = world.github.requests.filter(({ path }) => /^\/(graphql|users)/.test(path));
  // The two bots that GraphQL does not know are the listed one and the App's own.
  expect(lookUps).toHaveLength(50 + 2);

  world.github.claimLogin("person-2500");
  for (const login of ["person-500", "person-4996", ...bots])
    expect(await promote(world, login)).toBe("routed");
  for (const login of ["person-499", "person-2500"]) expect(await promote(world, login)).toBe(HELD);
});

test("team changes apply on their webhook, without a restart", async () => {
  const world = await withTeam();
  await world.ada.removeFromTeam("acme/docs", "linus");
  expect([await promote(world, "linus"), await promote(world, "grace")]).toEqual(["routed", HELD]);
  await world.ada.removeFromTeam("acme/maintainers", "linus");
  await world.ada.addToTeam("acme/maintainers", "grace");
  await world.settle();
  expect([await promote(world, "linus"), await promote(world, "grace")]).toEqual([HELD, "routed"]);
});

test("leaving a team or the organisation applies even while GitHub's API is down", async () => {
  const world = await withTeam();
  world.github.fail({});
  await world.ada.removeFromTeam("acme/maintainers", "linus");
  expect([await promote(world, "linus"), await promote(world, "kay")]).toEqual([HELD, "routed"]);
  await world.ada.removeFromOrg("acme", "kay");
  expect(await promote(world, "kay")).toBe(HELD);
});

test("the refresh finds a team change whose webhook never came, past the first hundred members", async () => {
  const world = await withTeam();
  world.github.build(() => {
    void world.ada.removeFromTeam("acme/maintainers", "linus");
    for (let n = 0; n < 120; n++) void world.ada.addToTeam("acme/maintainers", `person-${n}`);
  });
  await world.advance(MINUTE);
  expect([await promote(world, "linus"), await promote(world, "person-119")]).toEqual([HELD, "routed"]);
});

test.each([403, 404])("a team that answers %i trusts no one, and the owner is told", async (status) => {
  const world = await withTeam("logins: [ada], teams: [maintainers]");
  const mend = world.github.fail({ path: "/teams/", status });
  await world.advance(MINUTE);
  expect([await promote(world, "linus"), await promote(world)]).toEqual([HELD, "routed"]);
  expect(world.told()).toMatch(/Unknown teams[^]*`maintainers`/);
  mend();
  await world.advance(MINUTE);
  expect([await promote(world, "linus"), world.told()]).toEqual(["routed", ""]);
});

test("a removal does not wait for GitHub to answer about a new login", async () => {
  const world = await startWorld();
  const mend = world.github.fail({ path: "/users/" });
  await world.configure({ files: { "trust.yml": trustFile("logins: [linus]") } });
  expect([await promote(world), await promote(world, "linus")]).toEqual([HELD, HELD]);
  mend();
  await world.advance(MINUTE);
  expect(await promote(world, "linus")).toBe("routed");
});

test("Copilot, which cannot be looked up, is trusted in its events and in the thread that is read", async () => {
  const world = await startWorld({
    files: { "trust.yml": trustFile("logins: [ada], contributors: [Copilot]") },
  });
  const copilot = world.github.as("Copilot");
  const issue = await copilot.openIssue(WIDGETS);
  await copilot.comment(issue, "It is the bearing.");
  await world.ada.label(issue, "agent:code");
  await world.settle();
  expect(fate(issue)).not.toBe(HELD);
  expect(world.orders()).toMatchObject([
    { author_trusted: true, content: { comments: [{ author: "Copilot" }] } },
  ]);
  expect(world.told()).toBe("");
});
