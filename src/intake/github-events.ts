import { loadConfigured } from "../config-repo/adopt-config.ts";
import { bareName, entry } from "../gate/names.ts";
import { repoNameNow } from "../gate/renames.ts";
import { repoIdOf } from "../gate/trust.ts";
import type { Delivery } from "../gate/types/delivery.ts";
import { readDelivery } from "../sources/read-delivery.ts";
import { readSender } from "../sources/steering.ts";
import { readRepoNames } from "../tenants/follow-names.ts";
import type { Needs } from "../tenants/services.ts";
import type { Tenant } from "../tenants/tenants.ts";
import type { Accept } from "./accept.ts";
import type { Answer } from "./journal-delivery.ts";
import { journal, steerConfigRepo, type Steered, steerQuarantineRepo } from "./steer.ts";
import type { GitHubRequest } from "./through-probot.ts";

/** An event on an issue, a pull request or a discussion. Those of Airlock's own two repos reach no rule. */
export async function onThreadEvent(
  services: Needs<Steered>,
  accept: Accept,
  request: GitHubRequest,
): Promise<Answer> {
  const { tenants, app, now } = services;
  const delivery = readDelivery({
    type: "github",
    source: "github",
    kind: request.name,
    now: now(),
    ...request,
  });
  const sender = readSender(request.payload);
  let tenant = await tenants.enter(sender);
  // The config says which repo is the quarantine, and for a private repo that must not be out of date.
  if (sender.isPrivate || !tenant.saved) tenant = await loadConfigured(services, tenant.name);

  // The event of a rename can come after those under the new name, and after those of the old name's new repo.
  if (isRenamed(tenant, delivery)) {
    await tenants.readFirst(`${tenant.name} names`, () => readRepoNames(services, tenant.name));
    tenant = await tenants.load(tenant.name);
  }

  const repo = repoNameNow(tenant.config, delivery);
  if (repo === tenant.configRepo) return steerConfigRepo(services, tenant, delivery);
  if (await app.isOurs(delivery.sender)) return journal(services, tenant, delivery);
  if (repo === tenant.config.settings.quarantine.repo) return steerQuarantineRepo(services, tenant, delivery);
  return accept(tenant.name, delivery, request.body);
}

/** Whether the event's repo has another name than we know, or a name that we know as another repo's. */
function isRenamed({ config }: Tenant, { thread, subject }: Delivery): boolean {
  const [repos, name] = [config.directory?.repos ?? {}, bareName(subject.repo ?? "")];
  const known = entry(repos, repoIdOf(thread) ?? "");
  return known === undefined ? Object.values(repos).includes(name) : known !== name;
}
