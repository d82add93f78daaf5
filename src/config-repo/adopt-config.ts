import { asksToPause, narrowTrust } from "../config/refused-commit.ts";
import { namesCopilot } from "../gate/copilot.ts";
import { Failure } from "../gate/errors.ts";
import { entry } from "../gate/names.ts";
import { MINUTE } from "../gate/time.ts";
import type { Config, Directory } from "../gate/types/config.ts";
import type { Delivery } from "../gate/types/delivery.ts";
import { readConfigFiles, readHead } from "../github/config-repo.ts";
import { readDirectory } from "../github/directory.ts";
import { job, STATUS_ISSUE, syncJob } from "../store/job-kinds.ts";
import { enqueue, type NewJob, retryNow } from "../store/jobs.ts";
import { latestSamples } from "../store/journal.ts";
import { lastingSince } from "../store/notes.ts";
import { Transaction } from "../store/scope.ts";
import { bumpRevision } from "../store/tenants.ts";
import { setNotice } from "../tenants/notices.ts";
import type { Needs } from "../tenants/services.ts";
import {
  findOwnRepo,
  inForce,
  isPausedByCommit,
  type SavedConfig,
  savedConfig,
  type Tenant,
} from "../tenants/tenants.ts";
import { code } from "../text/inert.ts";
import { restore } from "../threads/restore-delivery.ts";
import { review } from "./review-config.ts";
import { misspellingText, refusalText } from "./review-report.ts";
import { findUnknownMembers } from "./unknown-members.ts";

export type Adopting = "store" | "now" | "tenants" | "github" | "sandbox" | "operator" | "app";

export const SAMPLES = 50;
const LONGEST_BLIP = 5 * MINUTE;
const PAUSED =
  "\n\n**Airlock is paused.** `paused: true` applies even from a refused commit, and only a commit that is accepted can unpause.";

/** The one review of a commit, for pull requests, pushes and the timer alike. */
export async function reviewCommit(
  { github, sandbox, store }: Needs<Adopting>,
  tenant: Tenant,
  sha: string,
  usable: (sample: Delivery) => boolean = () => true,
) {
  const client = await github.client(tenant.installation);
  const files = await readConfigFiles(client, tenant.login, tenant.configRepo, sha);
  const samples = (await latestSamples(store.read(tenant.name), SAMPLES))
    .map((sample) => restore(sample.facts, sample))
    .filter(usable);
  const previous = tenant.good.sha ? tenant.good : null;
  const tools = { vet: sandbox.vet, evaluate: sandbox.evaluator(tenant.name) };
  return {
    files,
    result: await review({ previous, files, owner: [tenant.login, ...tenant.names], samples }, tools),
  };
}

/** Reads the config repo's head, adopts or refuses it, and reads the pins and teams. */
export async function refreshConfig(services: Needs<Adopting>, name: string): Promise<void> {
  await untilSaved(services, name, async (tenant) => {
    const client = await services.github.client(tenant.installation);
    const head = await readHead(client, await findOwnRepo(client, tenant, tenant.configRepo));
    await outlastBlip(services, tenant, head);
    const judged = tenant.saved?.seen === head ? undefined : await judgeCommit(services, tenant, head);
    const { saved, config } = judged ?? { saved: savedOf(tenant), config: tenant.config };

    // A removal must not wait for GitHub to answer about someone else, so the commit is saved either way.
    const [read] = await Promise.allSettled([
      readDirectory(client, tenant.login, config.trust.github, saved.directory),
    ]);
    if (read.status === "rejected" && !tenant.saved) throw read.reason;
    const fresh = read.status === "fulfilled" ? read.value : saved.directory;
    // Pins outlast a refused commit, or mending it would pin a freed name to whoever holds it now.
    const directory = saved.narrowed ? { ...fresh, pins: { ...saved.directory.pins, ...fresh.pins } } : fresh;

    const done = await save(services, tenant, { ...saved, directory }, async (tx) => {
      await setNotice(tx, "logins", unknownLogins(config, directory));
      if (read.status === "fulfilled") await setNotice(tx, "teams", unknownTeams(config, directory));
      if (!judged) return;
      await setNotice(tx, "config", judged.notice);
      await retryNow(tx);
      await enqueue(tx, [
        ...pollJobs(config),
        job("names", "", null),
        syncJob(STATUS_ISSUE, { priority: "answer" }),
      ]);
    });
    if (done && read.status === "rejected") throw read.reason;
    return done;
  });
}

/**
 * GitHub can answer 404 for a repo that is there. So a config repo that the installation still lists counts as
 * GitHub failing, which leaves the config in force, until it has been missing for minutes.
 */
async function outlastBlip({ store, now }: Needs<"store" | "now">, tenant: Tenant, head: string | null) {
  const { name, saved, config, configRepo } = tenant;
  const repos = config.directory?.repos;
  const isDoubtful = head === null && saved?.seen && (!repos || Object.values(repos).includes(configRepo));
  const since = await lastingSince(store, name, "config-unread", isDoubtful ? now() : undefined);
  if (since !== undefined && Math.abs(now() - since) < LONGEST_BLIP)
    throw new Failure("GitHub does not show the config repo, so the last config stays in force for now");
}

/** Nothing can be decided before the config repo has been read once. */
export async function loadConfigured(services: Needs<Adopting>, name: string): Promise<Tenant> {
  const tenant = await services.tenants.load(name);
  if (tenant.saved) return tenant;
  await services.tenants.readFirst(name, () => refreshConfig(services, name));
  return services.tenants.load(name);
}

/** Applies a membership webhook by itself, so that it holds even while GitHub's API is down. */
export function dropMember(
  services: Needs<"now" | "store" | "tenants">,
  name: string,
  id: string,
  team: string | null,
): Promise<void> {
  return untilSaved(services, name, async (tenant) => {
    if (!tenant.saved) return true;
    const { pins, teams } = tenant.saved.directory;
    const left = Object.entries(teams).map(
      ([slug, ids]) => [slug, ids.filter((each) => each !== id || (team ?? slug) !== slug)] as const,
    );
    return save(services, tenant, { ...tenant.saved, directory: { pins, teams: Object.fromEntries(left) } });
  });
}

/** Keeps a switch of the status issue's label, unless a later one is known. */
export function setPause(
  services: Needs<"store" | "tenants">,
  name: string,
  pause: NonNullable<SavedConfig["pause"]>,
): Promise<void> {
  return untilSaved(services, name, async (tenant) => {
    if (!tenant.saved || pause.at < (tenant.saved.pause?.at ?? 0)) return true;
    const update = (tx: Transaction) => enqueue(tx, [syncJob(STATUS_ISSUE, { priority: "answer" })]);
    return save(services, tenant, { ...tenant.saved, pause }, update);
  });
}

export function pollJobs({ settings }: Config): NewJob[] {
  return settings.poll.input_drivers.map(({ name }) => job("poll", name, name));
}

async function judgeCommit(services: Needs<Adopting>, tenant: Tenant, head: string | null) {
  const { files, result: reviewed } = head ? await reviewCommit(services, tenant, head) : { files: {} };
  // GitHub answers alike for a commit with no files and for one that it cannot serve yet, so it is read again.
  const result = Object.keys(files).length > 0 ? reviewed : undefined;
  const saved = { ...savedOf(tenant), seen: result ? head : null };
  if (result?.config && result.problems.length === 0) {
    const misspelt = findUnknownMembers(result.config, result.written);
    const notice = misspelt.length > 0 ? misspellingText(misspelt) : undefined;
    return {
      saved: { ...saved, sha: head, files, narrowed: null, paused: false },
      config: result.config,
      notice,
    };
  }
  const narrowed = narrowTrust(tenant.config.trust, files);
  const paused = isPausedByCommit(tenant) || asksToPause(files);
  const why = result
    ? `### Commit ${head} was refused\n\n${refusalText(result.problems)}`
    : "### There is no config\n\nNo one is trusted until this repo has one. `airlock init` writes it.";
  const refused = { ...saved, narrowed, paused };
  return { saved: refused, config: inForce(tenant.good, refused), notice: paused ? why + PAUSED : why };
}

function unknownLogins({ trust }: Config, { pins }: Directory): string | undefined {
  const { logins = [], contributors = [] } = trust.github?.trusted_actors ?? {};
  const unknown = [...logins, ...contributors].filter(
    (login) => entry(pins, login) === null && !namesCopilot(login),
  );
  if (unknown.length === 0) return undefined;
  return `### Unknown logins in trust.yml\n\nGitHub had no account named ${unknown.slice(0, 50).map(code).join(", ")}. Whoever takes such a name later is not trusted: remove it, and add it again in a later commit if it is right.`;
}

function unknownTeams({ trust }: Config, { teams }: Directory): string | undefined {
  const unknown = (trust.github?.trusted_actors.teams ?? []).filter((team) => !entry(teams, team));
  if (unknown.length === 0) return undefined;
  return `### Unknown teams in trust.yml\n\nGitHub shows the App no team named ${unknown.slice(0, 50).map(code).join(", ")}, so no one is trusted through it. Write the team's slug, and check with \`airlock doctor\` that the App may read members.`;
}

function savedOf({ saved }: Tenant): SavedConfig {
  return saved ?? { sha: null, files: {}, seen: null, narrowed: null, directory: { pins: {}, teams: {} } };
}

/** Tells whether it was saved, or someone else saved first. */
async function save(
  { store }: Needs<"store">,
  tenant: Tenant,
  saved: SavedConfig,
  also?: (tx: Transaction) => Promise<void>,
) {
  if (JSON.stringify(saved) === JSON.stringify(tenant.saved)) return true;
  return store.write(tenant.name, async (tx) => {
    if (!(await bumpRevision(tx, tenant.revision))) return false;
    await savedConfig.write(tx, saved);
    await also?.(tx);
    return true;
  });
}

async function untilSaved(
  { tenants }: Needs<"tenants">,
  name: string,
  attempt: (tenant: Tenant) => Promise<boolean>,
): Promise<void> {
  for (let round = 0; round < 5; round++) {
    if (!(await attempt(await tenants.load(name)))) continue;
    // Loading is what puts the new config in this process's hands.
    await tenants.load(name);
    return;
  }
  throw new Failure("the config kept changing while it was being saved");
}
