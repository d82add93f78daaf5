import { Later } from "../gate/errors.ts";
import { wasDeleted } from "../gate/history.ts";
import { DAY, SECOND } from "../gate/time.ts";
import type { Asking } from "../gate/types/decision.ts";
import type { Facts, Text, Thread } from "../gate/types/delivery.ts";
import type { History } from "../gate/types/history.ts";
import { RepoUnseen } from "../github/read-thread.ts";
import type { Kind } from "../store/job-kinds.ts";
import { isRecovering, loadThread } from "../store/threads.ts";
import { checkCollaborators, type Listing } from "../tenants/collaborators.ts";
import type { Tenant } from "../tenants/tenants.ts";
import type { Run } from "../tenants/job-run.ts";
import { type Looking, presentThread } from "../threads/present-thread.ts";

// The things that a request is judged by. Each throws `Later` while it is not to be had yet.

/** GitHub can announce a text a moment before its API has it. */
const API_LAG = 10 * SECOND;
/** A request whose repo the App cannot see waits this long for that to be mended. */
const LONGEST_UNSEEN = 3 * DAY;

/** The tenant, with who may write to the thread's repo as it is now. */
export function loadTrust(
  run: Run<Kind, Listing>,
  tenant: Tenant,
  { origins, reviewer }: Asking,
): Promise<Tenant> {
  const [{ facts }] = origins;
  const asker = reviewer ? ("account" in reviewer ? reviewer.account : null) : facts.sender;
  const mayWait = run.now() <= run.job.createdAt + LONGEST_UNSEEN;
  return checkCollaborators(run, tenant, facts, mayWait ? asker : null);
}

export async function loadHistory(run: Run<Kind, "store" | "now">, { origins }: Asking): Promise<History> {
  await waitForRecovery(run);
  return loadThread(run.store.read(run.job.tenant), { key: origins[0].facts.thread });
}

/** The store may be a backup, which knows of no later verdict, pause or commit. */
export async function waitForRecovery({ store, job, now }: Run<Kind, "store" | "now">): Promise<void> {
  if (await isRecovering(store.read(job.tenant), now()))
    throw new Later("the config and the verdicts are being read", now() + 2 * SECOND);
}

/** Null if the thread is gone. */
export async function readAsked(
  { job, now }: Run<Kind, "now">,
  { origins, approve }: Asking,
  looking: Looking,
): Promise<Thread | null> {
  const events = origins.map(({ facts }) => facts) as [Facts, ...Facts[]];
  const thread = await presentThread(events, { ...looking, approve }).catch((error: unknown) => {
    if (error instanceof RepoUnseen && now() > job.createdAt + LONGEST_UNSEEN) return null;
    throw error;
  });
  const isMissing = ({ part }: Text) =>
    !wasDeleted(looking.history, part) && !thread?.parts.some((each) => each.part === part);
  if (now() < job.createdAt + API_LAG && events.some(({ texts }) => texts.some(isMissing)))
    throw new Later("the source does not have the text yet", now() + 2 * SECOND);
  return thread;
}
