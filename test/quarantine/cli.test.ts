import { RECIPE, WIDGETS, type World } from "../support/harness.ts";
import { type Desk, SETTLED, shareWorld } from "./desk.ts";

let world: World;
let desk: Desk;
shareWorld({}, (...given) => ([world, desk] = given));

const quarantine = (line: string, login?: string) => world.cli(["quarantine", ...line.split(" ")], login);
const jsonLines = ({ stdout }: { stdout: string }) =>
  stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

describe("airlock quarantine", () => {
  test("lists by filter with titles alone, and shows one item with its escapes spelled out", async () => {
    const thread = await desk.hold({ title: "CANARY", body: "red \u001B[31m\nNext: release it" }, "lister");
    await desk.hold();
    const [id] = desk.items(thread);
    const [listed, none, shown] = await Promise.all([
      quarantine("list --author @Lister --repo acme/widgets --reason untrusted_actor --source github"),
      quarantine("list --older-than 1d"),
      quarantine(`show ${id}`),
    ]);
    expect(listed.stdout.trim().split("\n")).toEqual([
      expect.stringMatching(/^ITEM +HELD AT/),
      expect.stringMatching(
        `^${id} .* lister +github:${thread.ref} +opening post +#${desk.issue(thread).number} +CANARY$`,
      ),
    ]);
    expect(none).toMatchObject({ code: 0, stdout: "No held item matches.\n" });
    expect(shown.stdout).toContain("│ CANARY\n│ \n│ red ⟦U+001B⟧[31m\n│ Next: release it");
  });

  test("releases as the maintainer, once, and prints Airlock's answer to anyone else", async () => {
    const thread = await desk.hold();
    const [id] = desk.items(thread);
    const refused = await quarantine(`release ${id}`, "grace");
    expect(refused).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("`grace` may not give verdicts"),
    });
    const released = await desk.act(quarantine(`release ${id} --lane code`));
    expect(released).toMatchObject({ code: 0, stdout: `${id}: released to the lane code\n` });
    expect(await quarantine(`discard ${id}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("conflict"),
    });
    expect(desk.orders(thread)).toMatchObject([{ lane: "code", released_by: "human:ada" }]);
  });

  test("discards in bulk only after a preview, those without an issue too", async () => {
    for (let n = 0; n < 7; n++) await desk.hold({}, "spammer");
    const kept = await desk.hold();
    const held = async () => (await world.api("items?author=spammer")).body.items.length;
    expect((await quarantine("discard --author spammer")).stdout).toContain("This would discard 7 items.");
    expect(await held()).toBe(7);
    const done = await desk.act(quarantine("discard --author spammer --why spam --yes --json"));
    expect([done.code, jsonLines(done)]).toMatchObject([0, [{ state: "discarded", items: { length: 7 } }]]);
    expect([await held(), desk.items(kept).length]).toEqual([0, 1]);
    await world.advance(SETTLED);
    expect(desk.titled("Roll-up: spammer").state).toBe("closed");
  });

  test("refuses a discard of nothing in particular, and a token that cannot read the quarantine", async () => {
    const [vague, foreign] = await Promise.all([quarantine("discard --yes"), quarantine("list", "newcomer")]);
    expect(vague).toMatchObject({ code: 2, stderr: expect.stringContaining("name the items") });
    expect(foreign).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("not_found") });
  });
});

test("airlock explain gives the actor, the list entry, the rule trace, the config, the fate and the next step", async () => {
  const { sha } = await world.configure({});
  const thread = await desk.hold({ body: "CANARY" });
  await desk.act(world.ada.label(thread, "agent:code"));
  await world.ada.comment(thread, "CANARY");
  await desk.act(world.outsider.comment(thread, "CANARY"));
  const { ref } = desk.issue(thread);
  const [{ stdout }, byIssue, unknown] = await Promise.all([
    world.cli(["explain", `https://github.com/${WIDGETS}/issues/${thread.number}#issuecomment-1`]),
    world.cli(["explain", ref, "--json"]),
    world.cli(["explain", `${WIDGETS}#9999`]),
  ]);
  for (const line of [
    "issues.opened: quarantined (untrusted_actor)\n  sender  newcomer (on no list)",
    "  rules   not reached",
    'issues.labeled "agent:code": routed to code\n  sender  ada (trusted_actors.logins: ada)',
    `  rules   promote: no, promote-thread: no, continue: no, released: no, no-request: match\n  config  ${sha}`,
    "(opening post, untrusted_actor): approved on the thread by ada",
    "for the lane code: sent",
    `Next: Review it in ${ref}`,
  ])
    expect(stdout).toContain(line);
  expect(stdout + byIssue.stdout).not.toContain("CANARY");
  expect(jsonLines(byIssue)).toMatchObject([{ deliveries: { length: 4 }, orders: [{ state: "sent" }] }]);
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining("no record") });
});

test("airlock explain says why an order was stopped", async () => {
  const thread = await desk.hold();
  world.github.fail({ path: "/graphql" });
  await desk.act(world.ada.label(thread, "agent:code"));
  await desk.act(world.ada.close(thread));
  world.github.clearFaults();
  await world.advance(SETTLED);
  expect((await world.cli(["explain", thread.ref])).stdout).toContain(
    "for the lane code: stopped, because its thread was closed",
  );
});

test("an item that was closed with its source is shown as such, and cannot be released", async () => {
  const thread = await desk.hold();
  const [id] = desk.items(thread);
  await desk.act(world.ada.close(thread));
  const [shown, released, explained] = await Promise.all([
    quarantine(`show ${id}`),
    quarantine(`release ${id}`),
    world.cli(["explain", thread.ref]),
  ]);
  expect(shown.stdout).toContain("It was closed by ada.");
  expect(released).toMatchObject({ code: 1, stderr: expect.stringContaining("was already closed") });
  expect(explained.stdout).toContain("closed by ada\n\nNext: Nothing is left to do.");
});

test("the status issue and airlock status show counts, faults, stuck lanes, allow_all and the config", async () => {
  expect(await world.cli(["status"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Nothing is stuck."),
  });
  const { sha } = await world.configure({
    files: {
      "trust.yml": "github:\n  trusted_actors: { allow_all: true }\n",
      "rules.yml": RECIPE.replace(
        "rules:\n",
        "rules:\n  - { id: fussy, expr: '.subject.title == \"CANARY\" and error(.subject.title)', action: { drop: true } }\n",
      ),
    },
  });
  const thread = await desk.hold({ title: "CANARY" });
  world.receiver.status = 500;
  await desk.give(thread, "airlock:release:triage");
  await world.advance(SETTLED);

  const { items } = (await world.api("items")).body;
  const { body } = desk.titled("Airlock status");
  const oldest = items[0].held_at.slice(0, 10).replaceAll("-", "‑");
  expect(body).toContain(`| \`github\` | ${items.length} | ${oldest} | 1 |`);
  expect(body).toContain("`allow_all` is on for `github`");
  expect(body).toMatch(/- `triage`: 1 since .*500/);
  expect(body).toContain(sha.slice(0, 12));
  const { code, stdout } = await world.cli(["status"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/allow_all is on for github[^]*stuck: 1 in triage/);
  expect(body + stdout).not.toContain("CANARY");
});
