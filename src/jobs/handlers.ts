import { setTimeout as sleep } from "node:timers/promises";
import { addLabels } from "../autolabel/add-labels.ts";
import { chooseLabels } from "../autolabel/choose-labels.ts";
import { loadConfigured, pollJobs, refreshConfig } from "../config-repo/adopt-config.ts";
import { check } from "../config-repo/check-pull-request.ts";
import { propose } from "../config-repo/propose-trust.ts";
import { describeError } from "../gate/errors.ts";
import { MINUTE, SECOND } from "../gate/time.ts";
import type { Accept } from "../intake/accept.ts";
import { catchUp } from "../intake/catch-up.ts";
import { poll } from "../intake/poll.ts";
import { prune, tick } from "../intake/upkeep.ts";
import { approve } from "../orders/airlock-commands.ts";
import { dispatch } from "../orders/dispatch.ts";
import { follow } from "../orders/follow-run.ts";
import { keepReceipt } from "../orders/keep-receipt.ts";
import { waitForRecovery } from "../orders/read-asked.ts";
import { ring } from "../quarantine/notify.ts";
import { admit } from "../quarantine/ration-issues.ts";
import { show } from "../quarantine/show-items.ts";
import { tellOfStuck } from "../reports/stuck.ts";
import { sync } from "../reports/sync.ts";
import { writeResult } from "../results/write-result.ts";
import { job as newJob, type Kind, tenantTimers } from "../store/job-kinds.ts";
import { enqueue, type NewJob, retryNow } from "../store/jobs.ts";
import { INSTANCE } from "../store/store.ts";
import { waitForBudget } from "../tenants/budget.ts";
import { refreshCollaborators } from "../tenants/collaborators.ts";
import { followNames } from "../tenants/follow-names.ts";
import { readInstallations } from "../tenants/installations.ts";
import type { Handler, Run } from "../tenants/job-run.ts";
import type { Services } from "../tenants/services.ts";
import type { Tenant } from "../tenants/tenants.ts";
import { verdict } from "../verdicts/handle-verdict.ts";
import { missed } from "../verdicts/missed-verdicts.ts";
import { checkPause } from "../verdicts/pause.ts";
import { askForRecovery, recoverLedger } from "../verdicts/recover-ledger.ts";
import { reply } from "../verdicts/reply.ts";
import { createRunner, type Execute } from "./runner.ts";

const RECOVERY_HEAD_START = 5 * SECOND;
const NOT_OUR_TURN = "another process is polling, or a failed poll is waiting for its retry";

type TenantKind = Exclude<Kind, "catchUp">;

/** For work that a pause stops. */
function onceRecovered<K extends Kind>(handler: Handler<K>): Handler<K> {
  return async (run, { name }) => {
    await waitForRecovery(run);
    return handler(run, await run.tenants.load(name));
  };
}

export function createJobs(services: Services, accept: Accept) {
  const { store, tenants, now } = services;
  const handlers: { [K in TenantKind]: Handler<K> } = {
    admit,
    approve,
    autolabel: onceRecovered(chooseLabels),
    check,
    collaborators: refreshCollaborators,
    dispatch,
    follow,
    label: onceRecovered(addLabels),
    missed,
    names: followNames,
    pause: checkPause,
    propose,
    prune,
    receipt: keepReceipt,
    recover: recoverLedger,
    reply,
    result: onceRecovered(writeResult),
    ring,
    show,
    sync,
    verdict,
    tick: (run, tenant) => tick(run, tenant).finally(() => tellOfStuck(run, tenant.name)),
    poll: async (run, tenant) => (await poll(run, tenant, accept)).next,
    refresh: (run, { name }) => refreshConfig(run, name).then(() => now() + MINUTE),
  };

  const execute: Execute = async (job, keepLease) => {
    await services.app.recall();
    if (job.kind === "catchUp") return catchUp(services);
    const tenant = await tenants.find(job.tenant);
    if (!tenant) return;
    const handler = handlers[job.kind as TenantKind] as Handler<Kind>;
    const configured = tenant.saved ? tenant : await loadConfigured(services, job.tenant);
    const run = { job, keepLease, ...services } as Run;
    if (job.priority !== "order") await waitForBudget(run, configured, "read");
    return handler(run, configured);
  };
  const runner = createRunner(services, execute);
  let starting: Promise<unknown> | undefined;

  async function pollNow(tenant: Tenant, wanted: NewJob) {
    let outcome: { events: number; error: string | null } = { events: 0, error: NOT_OUR_TURN };
    await store.enqueue(tenant.name, [wanted]);
    await runner.runWith(tenant.name, wanted.queue, async (job, keepLease) => {
      try {
        const { events, next } = await poll({ ...services, job, keepLease } as Run<"poll">, tenant, accept);
        outcome = { events, error: null };
        return next;
      } catch (cause) {
        outcome.error = describeError(cause);
        throw cause;
      }
    });
    return outcome;
  }

  return {
    idle: async () => starting?.then(runner.idle) ?? runner.idle(),
    stop: async () => starting?.then(runner.stop) ?? runner.stop(),

    /** Starts every timer at once, and whatever was waiting for a restart, such as a lane for its secret. */
    async start(): Promise<void> {
      const all = await tenants.all();
      for (const { name, config } of all) {
        await store.write(name, async (tx) => {
          await retryNow(tx);
          await askForRecovery(tx);
          await enqueue(tx, [...tenantTimers(), ...pollJobs(config)]);
        });
      }
      await store.write(INSTANCE, async (tx) => {
        await retryNow(tx);
        await enqueue(tx, [newJob("catchUp", "", null)]);
      });
      // On a restored backup, other work would act without the verdicts that were given since.
      const recovered = Promise.allSettled(all.map(({ name }) => runner.runWith(name, "recover", execute)));
      const patience = sleep(RECOVERY_HEAD_START, undefined, { ref: false });
      starting = Promise.race([recovered, patience]).then(() => runner.start());
    },

    /** For cron: polls each driver once, then does the work that follows. */
    async pollOnce() {
      await readInstallations(services);
      const results = [];
      for (const { name } of await tenants.all()) {
        await refreshConfig(services, name);
        await store.write(name, askForRecovery);
        await runner.runWith(name, "recover", execute);
        const tenant = await tenants.load(name);
        for (const wanted of pollJobs(tenant.config))
          results.push({ tenant: name, driver: String(wanted.payload), ...(await pollNow(tenant, wanted)) });
      }
      runner.start((queue) => queue !== "catchUp" && !queue.startsWith("poll:"));
      await runner.idle();
      return results;
    },
  };
}
