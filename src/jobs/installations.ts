import { fold } from "../gate/names.ts";
import { DAY, MINUTE } from "../gate/time.ts";
import type { Services } from "../intake/services.ts";
import { uninstall } from "../intake/steer.ts";
import { NotServed } from "../intake/tenants.ts";
import { note } from "../store/notes.ts";

/** A wrong APP_ID lists no installation either, and must not cost anyone their data at once. */
const GRACE = 7 * DAY;
const missingSince = note<number>("missing");

/** Records the installations of the accounts that we serve, and deletes what uninstalled ones left. */
export async function readInstallations(services: Services): Promise<void> {
  const { store, tenants, now, log } = services;
  const client = await services.github.client();
  const installations = await client.paginate("GET /app/installations", { per_page: 100 });
  for (const { id, account } of installations) {
    if (!account || !("login" in account) || !tenants.owners.includes(fold(account.login))) continue;
    const owner = fold(account.login);
    await tenants
      .enter({ owner, ownerId: String(account.id), installation: Number(id) })
      .catch((error: unknown) => {
        if (!(error instanceof NotServed)) throw error;
        log.warn({ tenant: owner, error: error.message }, "installation refused");
      });
  }
  for (const { tenant, installation_id, removed_at } of await store.tenants()) {
    const since = await missingSince.read(store.read(tenant));
    const listed = installations.some(({ id }) => Number(id) === installation_id);
    if (removed_at !== null) {
      // A job that was running during the uninstall may have written since.
      if (removed_at > now() - 5 * MINUTE) await uninstall(services, tenant, removed_at);
    } else if (listed !== (since === undefined)) {
      await store.write(tenant, (tx) => missingSince.write(tx, listed ? undefined : now()));
    } else if (since !== undefined && since < now() - GRACE) {
      await uninstall(services, tenant, now());
    }
  }
}
