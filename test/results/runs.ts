import { RULES } from "../orders/given.ts";
import { shareRequests } from "../orders/requests.ts";
import { type Desk, SETTLED } from "../quarantine/desk.ts";
import { WIDGETS, type World } from "../support/harness.ts";
import { CODE, FIX, zipOf } from "./given.ts";

type Ref = { ref: string };
const OUTPUTS = "{ comment: true, pull_request: true, labels: [Bug, needs-info] }";
export const config = (more = "", outputs = OUTPUTS) => ({
  files: {
    "rules.yml": RULES,
    "airlock.yml": `repos: ["*", inner]
${more.includes("receipts") ? "" : "receipts: true"}
lanes:
  code: { type: workflow_dispatch, repo: agents, workflow: code.yml, outputs: ${outputs} }
  triage: { type: http, url: "RECEIVER/triage", secret: TRIAGE }
${more}`,
  },
});

export const ALL = { "answer.md": "The loop stopped early.", "change.patch": FIX, "labels.json": '["bug"]' };
export const NOTHING = { answers: 0, labels: 0, branches: 0, pulls: 0 };
export const ONCE = { answers: 1, labels: 1, branches: 1, pulls: 1 };

/** One world for a file's cases, with a workflow lane that takes results. */
export function shareRuns(use: (world: World, desk: Desk) => void) {
  let world: World;
  let desk: Desk;
  const requests = shareRequests(config(), (...given) => use(...([world, desk] = given)));
  const { label, run, moveRun } = requests;
  beforeAll(async () => {
    await world.ada.commit(WIDGETS, CODE);
    world.github.repo(WIDGETS).modes = { "run.sh": "100755", link: "120000" };
    await world.ada.createRepo("acme/inner", { visibility: "private", files: CODE });
  });

  const answers = (thread: Ref) =>
    world.github.thread(thread).comments.filter(({ body }) => body?.startsWith("<!-- airlock:id answer:"));
  const branchOf = ({ ref }: Ref) => `airlock/issue-${ref.split("#")[1]}-`;
  const pulls = (thread: Ref) =>
    world.github
      .pulls(thread.ref.split("#")[0]!)
      .filter(({ pull }) => pull!.branch.startsWith(branchOf(thread)));
  const written = (thread: Ref) => ({
    answers: answers(thread).length,
    labels: world.github.thread(thread).labels.filter((name) => !name.startsWith("agent:")).length,
    branches: [...world.github.thread(thread).repo.branches.keys()].filter((name) =>
      name.startsWith(branchOf(thread)),
    ).length,
    pulls: pulls(thread).length,
  });

  async function ask(opening = world.outsider.openIssue(WIDGETS)) {
    const thread = await desk.act(opening);
    await world.advance(SETTLED);
    await label(thread, "agent:code");
    return thread;
  }
  async function finish(files: Record<string, string> | Buffer = ALL, conclusion = "success") {
    world.github.upload(run(), Buffer.isBuffer(files) ? files : zipOf(files));
    await moveRun(conclusion);
  }

  return { ...requests, answers, pulls, written, ask, finish };
}
