import type { Octokit } from "@octokit/rest";
import { type DestinationStream, pino } from "pino";
import { Probot, ProbotOctokit } from "probot";
import airlock from "./app.ts";
import {
  type Environment,
  type Operator,
  readOperator,
  readSecret,
  secretsWithLineBreak,
} from "./config/operator.ts";
import { describeError, Failure } from "./gate/errors.ts";
import { SECOND } from "./gate/time.ts";
import type { Clock } from "./gate/types/ports.ts";
import { connectGitHub } from "./github/connect.ts";
import { createTransport, tokenClient } from "./github/token-client.ts";
import { createIntake } from "./intake/accept.ts";
import { createJobs } from "./jobs/handlers.ts";
import { createSend } from "./net/send.ts";
import { createSandbox } from "./sandbox/sandbox.ts";
import { cleanWith, createTextPool } from "./sandbox/text-pool.ts";
import { createFront } from "./server/front.ts";
import { addMcp } from "./server/mcp-route.ts";
import { addMetrics, createMeter } from "./server/metrics.ts";
import { addReadApi } from "./server/read-api.ts";
import { addResults } from "./server/results.ts";
import { createSignIn } from "./server/sign-in.ts";
import { listenToSmee } from "./server/smee.ts";
import { addWebhooks } from "./server/webhooks.ts";
import { openStore } from "./store/store.ts";
import { knowApp } from "./tenants/app-identity.ts";
import { checkKey } from "./tenants/check-key.ts";
import { readInstallations } from "./tenants/installations.ts";
import type { Services } from "./tenants/services.ts";
import { createTenants } from "./tenants/tenants.ts";

/** What a test may put in place of the real thing. */
export interface Parts {
  now?: Clock;
  logTo?: DestinationStream;
  createSandbox?: typeof createSandbox;
  createTextPool?: typeof createTextPool;
  githubTimeout?: number;
}

/** The one place that builds clients and joins things. */
export async function wire(env: Environment, parts: Parts = {}) {
  // On a full disk, pino's own destination would hang the process.
  const { now = Date.now, logTo = process.stderr.on("error", () => {}), githubTimeout = 10 * SECOND } = parts;
  const operator = readOperator(env);
  const log = pino({ level: operator.logLevel, base: undefined }, logTo);

  for (const variable of secretsWithLineBreak(env))
    log.warn({ variable }, "this secret ends in a line break: remove it, unless the other side has it too");

  const transport = createTransport(operator.proxies, githubTimeout);
  const probot = await createProbot(operator, transport);
  const github = connectGitHub(probot, now);
  const store = await openStore(operator.databaseUrl, now);
  const app = await checkKey({ store, operator, log })
    .then(() => knowApp({ store, github, operator }))
    .catch(async (error: unknown) => {
      await store.close();
      throw error;
    });

  const meter = createMeter();
  const sandbox = (parts.createSandbox ?? createSandbox)();
  const texts = (parts.createTextPool ?? createTextPool)();
  const tenants = createTenants(
    store,
    operator.owners.length > 0 ? operator.owners : [app.owner],
    operator.configRepo,
  );
  const services: Services = {
    operator,
    store,
    tenants,
    sandbox,
    offload: texts.offload,
    clean: (tenant, who) => cleanWith(texts.offload(tenant, who, "orders")),
    github,
    app,
    get bot() {
      return app.bot();
    },
    send: createSend({ privateHosts: operator.privateHosts, proxies: operator.proxies }),
    secret: (tenant, name) => readSecret(env, tenants.namesOf(tenant), name),
    now,
    log,
    meter,
  };
  const accept = createIntake(services);
  const jobs = createJobs(services, accept);

  const front = createFront(services);

  airlock(probot, { services, accept });
  addWebhooks(front, services, probot, accept);
  const signIn = createSignIn(services, (token) => tokenClient(operator.apiUrl, token, transport));
  addReadApi(front, services, signIn);
  addMcp(front, services, signIn);
  addResults(front, services);
  addMetrics(front, services, meter.registry);

  let proxy: { stop: () => Promise<void> } | undefined;
  return {
    services,
    idle: jobs.idle,
    pollOnce: jobs.pollOnce,

    /** Resolves to the address that it listens on. */
    async serve(): Promise<string> {
      // Catch-up does this too, but `/hooks` should know its owners from the first request.
      if ((await services.tenants.all()).length === 0) await readInstallations(services).catch(() => {});
      const { host, port, proxyUrl } = operator;
      const address = await front.listen({ host, port }).catch((error: unknown) => {
        throw new Failure(`cannot listen on ${host}:${port} (${describeError(error)}): set HOST and PORT`);
      });
      await jobs.start();
      if (proxyUrl) proxy = await listenToSmee(front, proxyUrl, log);
      log.info({ address, owners: services.tenants.owners }, "listening");
      return address;
    },

    /** Answers the requests and ends the jobs that are under way, then lets go of everything. */
    async stop(): Promise<void> {
      await Promise.all([proxy?.stop(), front.close(), jobs.stop()]);
      await Promise.all([sandbox.close(), texts.close(), store.close()]);
    },
  };
}

function createProbot({ appId, privateKey, secret, apiUrl }: Operator, request: object): Promise<Probot> {
  return new Probot({
    appId,
    privateKey,
    secret,
    baseUrl: apiUrl,
    request,
    // Probot logs payloads and request bodies, which are outside text.
    log: pino({ level: "silent" }),
    // Its retries would repeat a write that took effect. The job table and the budget do both jobs.
    Octokit: ProbotOctokit.plugin(shareClient).defaults((options: object) => ({
      ...options,
      retry: { enabled: false },
      throttle: { enabled: false },
    })),
  }).ready();
}

/** Probot builds a client for every event. Our handlers use none, so they are all given the same one. */
function shareClient(octokit: Pick<Octokit, "auth">): Pick<Octokit, "auth"> {
  const { auth } = octokit;
  return {
    auth: async (options) =>
      (options as { type: string }).type === "event-octokit" ? octokit : auth(options),
  };
}
