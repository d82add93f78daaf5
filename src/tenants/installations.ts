import { fold } from "../gate/names.ts";
import { DAY, MINUTE } from "../gate/time.ts";
import { lastingSince } from "../store/notes.ts";
import { markRemoved, purgeTenant, saveApp, type TenantRow } from "../store/tenants.ts";
import { NotServed } from "./accounts.ts";
import type { Needs } from "./services.ts";

/** Only an uninstall's webhook deletes at once. A list that lacks a tenant could be GitHub's mistake. */
const GRACE = 7 * DAY;
/** After an uninstall, GitHub's list may lag. */
const AFTERMATH = 5 * MINUTE;

/** Records the installations of the accounts that we serve, and deletes what uninstalled ones left. */
export async function readInstallations(
  services: Needs<"app" | "github" | "log" | "now" | "operator" | "store" | "tenants">,
): Promise<void> {
  const { store, tenants, operator, now, log } = services;
  const client = await services.github.client();
  const listed = { app: `${operator.apiUrl} ${operator.appId}`, removedBefore: now() - AFTERMATH };
  const installations = await client.paginate("GET /app/installations", { per_page: 100 });
  if (installations.some(({ app_slug }) => `${app_slug}[bot]` !== services.app.bot()))
    await services.app.refresh();

  const known = new Set((await store.tenants()).map(({ account_id }) => account_id));
  for (const { id, account } of installations) {
    if (!account || !("login" in account)) continue;
    const [owner, ownerId] = [fold(account.login), String(account.id)];
    const isListed = [...tenants.owners, ...operator.owners].includes(owner);
    if (!isListed && !known.has(ownerId)) continue;
    await tenants.enter({ owner, ownerId, installation: Number(id), listed }).catch((error: unknown) => {
      if (!(error instanceof NotServed)) throw error;
      log.warn(
        { tenant: owner, error: error.message },
        "an installation is not served, and what it stored is kept",
      );
    });
  }
  for (const row of await store.tenants()) {
    const isOwn = ({ id, account }: (typeof installations)[number]) =>
      Number(id) === row.installation_id || String(account?.id) === row.account_id;
    await tidy(services, row, listed.app, installations.some(isOwn));
  }
}

/** No variable's value leads to a deletion: only the App that a tenant was installed with can say that it left. */
async function tidy(
  services: Needs<"log" | "now" | "store" | "tenants">,
  row: TenantRow,
  app: string,
  installed: boolean,
): Promise<void> {
  const { store, now, log } = services;
  const { tenant } = row;
  if (row.removed_at !== null) {
    // A crash may have cut the deletion short, and a job that was running may have written since.
    while (await store.write(tenant, purgeTenant));
    return;
  }
  if (installed && row.app !== app) await store.write(tenant, (tx) => saveApp(tx, app));
  const hasLeft = !installed && row.app === app;
  if (hasLeft)
    log.warn({ tenant }, "the App is no longer installed: after 7 days the tenant's data is deleted");
  else if (!installed)
    log.warn({ tenant }, "this App is not installed there, and the tenant's data is kept: check APP_ID");
  const since = await lastingSince(store, tenant, "missing", hasLeft ? now() : undefined);
  if (since !== undefined && since < now() - GRACE) await uninstall(services, tenant);
}

export async function uninstall({ store, tenants }: Needs<"store" | "tenants">, name: string): Promise<void> {
  await store.write(name, markRemoved);
  await tenants.find(name);
  while (await store.write(name, purgeTenant));
}
