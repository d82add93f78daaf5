import { addToTrust } from "../config/edit-trust.ts";
import { Failure } from "../gate/errors.ts";
import { code } from "../gate/markdown.ts";
import { entry, sha256 } from "../gate/names.ts";
import { unless } from "../github/client.ts";
import { createComment, listMarkedComments, marked } from "../github/markers.ts";
import { proposeChange } from "../github/pull-request.ts";
import { job } from "../intake/effects.ts";
import { issuesNumbered } from "../store/issues.ts";
import { enqueue } from "../store/jobs.ts";
import type { Handler } from "./context.ts";
import { openConfigRepo, openDesk } from "./desk.ts";

/** Answers a verdict, if there is anything to say, and takes its label off so that it can be given again. */
export const reply: Handler<"reply"> = async (run, tenant) => {
  const { number, text, removeLabel } = run.job.payload;
  if (text === "" && !(await issuesNumbered(run.store.read(tenant.name), number)).some(({ open }) => open))
    return;
  const desk = await openDesk(run, tenant, `reply:${number}`);
  const { client, owner, repo } = desk;
  const marker = `reply-${sha256(`${run.job.key} ${run.job.createdAt}`).slice(0, 16)}`;

  async function answer(): Promise<void> {
    const route = "DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}";
    if (removeLabel)
      await unless([404], client.request(route, { owner, repo, issue_number: number, name: removeLabel }));
    if (text === "") return;
    if (
      run.job.attempts > 1 &&
      (await listMarkedComments(desk, number)).some((comment) => comment.marker === marker)
    )
      return;
    await createComment(desk, number, marked(marker, text));
  }
  await unless([404, 410], answer());
};

/** Opens the pull request on trust.yml for `airlock:trust` and `airlock:block`. */
export const propose: Handler<"propose"> = async (run, tenant) => {
  const { number, list, source, account, by } = run.job.payload;
  const { settings, sha = "" } = tenant.config;
  const type = source === "github" ? "github" : (entry(settings.sources, source)?.type ?? "jira");
  const repo = await openConfigRepo(run, tenant, run.job.key);
  const name = code(account.login);

  let text: string;
  try {
    const url = await proposeChange(repo.client, repo, {
      // Verdicts on one account share a pull request. Once it is merged, the config's commit is another.
      branch: `airlock/${list}-${sha256(`${source} ${account.login} ${sha}`).slice(0, 12)}`,
      path: "trust.yml",
      title: `${list === "blocked" ? "Block" : "Trust"} ${account.login.replace(/[^\w.:[\]-]/g, "_").slice(0, 100)}`,
      body: `${code(by)} asked to ${list === "blocked" ? "block" : "trust the text of"} ${name} on the source ${code(source)}. It takes effect when this is merged.`,
      edit: (before) => addToTrust(before, { source, type, list, account }),
    });
    text = url
      ? `To ${list === "blocked" ? "block" : "trust"} ${name} from now on, merge ${url}`
      : `trust.yml already lists ${name}.`;
  } catch (error) {
    // Only what cannot be done is told. A wait or a fault at GitHub is tried again.
    if (!(error instanceof Failure && error.constructor === Failure)) throw error;
    text = `No pull request was opened for ${name}: ${error.message}.`;
  }
  const answer = job("reply", run.job.key, { number, text, removeLabel: null }, { urgent: true });
  await run.store.write(tenant.name, (tx) => enqueue(tx, [answer], run.now()));
};
