import { BaseClient } from "jira.js/clients/baseClient";
import { IssueSearch } from "jira.js/version3/issueSearch";
import { JiraExpressions } from "jira.js/version3/jiraExpressions";
import { JQL } from "jira.js/version3/jQL";
import { WorkflowStatuses } from "jira.js/version3/workflowStatuses";
import { z } from "zod";
import { describeError, Failure, Later } from "../gate/errors.ts";
import { HOUR, MINUTE } from "../gate/time.ts";
import type { JiraDriver } from "../gate/types/config.ts";
import type { Clock, HttpResponse, Send } from "../gate/types/ports.ts";

export interface Site {
  driver: JiraDriver;
  token: string;
  send: Send;
}

/** What axios hands to an adapter. */
interface Outgoing {
  method?: string;
  url?: string;
  params?: Record<string, string>;
  data?: unknown;
  headers: { get: (name: string) => string };
}

/** Every other endpoint sends text, names or e-mail addresses that nobody asked for. */
const ENDPOINTS = [
  "POST /rest/api/3/search/jql",
  "POST /rest/api/3/expression/evaluate",
  "POST /rest/api/3/expression/analyse",
  "POST /rest/api/3/jql/parse",
  "GET /rest/api/3/status",
];
const idsAndTimes = z.strictObject({
  jql: z.string(),
  fields: z.array(z.literal("updated")).nonempty(),
  maxResults: z.number(),
  nextPageToken: z.string().optional(),
  reconcileIssues: z.array(z.number()).optional(),
});

/** Jira will not do this request, though it may do a smaller one. */
export class Refused extends Failure {}

/** The request names an issue that was deleted or hidden. */
export class Missing extends Refused {}

/** The account may not do this. */
export class Forbidden extends Failure {}

/** Jira failed, perhaps only on what was asked. */
export class Broken extends Failure {}

/** jira.js over the `Send` port. It fails only in our own words. */
export class Jira extends BaseClient {
  readonly driver: JiraDriver;
  // The whole client is over a hundred modules, which every start would load.
  readonly issueSearch: IssueSearch = new IssueSearch(this);
  readonly jiraExpressions: JiraExpressions = new JiraExpressions(this);
  readonly jql: JQL = new JQL(this);
  readonly workflowStatuses: WorkflowStatuses = new WorkflowStatuses(this);

  constructor({ driver, token, send }: Site, now: Clock) {
    const { base_url, api_url, email } = driver.connection;
    const host = (api_url ?? base_url).replace(/\/+$/, "");
    super({
      host,
      authentication: { basic: { email, apiToken: token.trim() } },
      baseRequestConfig: {
        adapter: async (config: Outgoing) => {
          const method = config.method === "get" ? "GET" : "POST";
          const endpoint = `${config.method?.toUpperCase()} ${config.url}`;
          const body = typeof config.data === "string" ? config.data : undefined;
          checkRequest(endpoint, body);
          const headers = {
            authorization: config.headers.get("authorization"),
            accept: "application/json",
            "content-type": "application/json",
          };
          const query = new URLSearchParams(config.params).toString();
          const response = await send({
            method,
            url: host + config.url + (query && `?${query}`),
            headers,
            body,
          });
          checkResponse(driver, endpoint, response, now());
          return { data: response.body, status: response.status, statusText: "", headers: {}, config };
        },
      },
    });
    this.driver = driver;
  }

  /** The errors of jira.js hold the Authorization header. */
  override handleFailedResponse(error: unknown): never {
    throw error instanceof Failure ? error : new Failure(`cannot reach Jira: ${describeError(error)}`);
  }
}

/** jira.js hands over a body that was cut short as a string, which fits no schema. */
export function parseAnswer<T>(schema: z.ZodType<T>, answer: unknown, what: string): T {
  const result = schema.safeParse(answer);
  if (result.success) return result.data;
  throw new Failure(`Jira's answer for ${what} is cut short or has an unknown shape: run \`airlock doctor\``);
}

/** Jira's times carry the account's offset, such as `+0530`. */
export const time = z
  .string()
  .transform((text) => Date.parse(text))
  .pipe(z.number());

export const numericId = z.union([z.number(), z.string().transform(Number)]).pipe(z.int().positive());

/** Resolves to the refusal instead of rejecting with it. */
export function orRefused<T>(request: Promise<T>): Promise<T | Refused> {
  return request.catch((error: unknown) => (error instanceof Refused ? error : Promise.reject(error)));
}

/** Asks for `items` in batches, halving one that is refused, and asks `alone` about a single refused item. */
export async function askInBatches<Item, Row>(
  items: Item[],
  size: number,
  ask: (batch: Item[]) => Promise<Row[]>,
  alone: (item: Item, refusal: Refused) => Row[] | Promise<Row[]> | void,
): Promise<Row[]> {
  const answers: Row[][] = [];
  let [done, step, streak] = [0, size, 0];
  while (done < items.length) {
    const batch = items.slice(done, done + step);
    const answer = await orRefused(ask(batch));
    if (answer instanceof Refused && batch.length > 1) {
      [step, streak] = [Math.ceil(batch.length / 2), 0];
      continue;
    }
    answers.push(answer instanceof Refused ? ((await alone(batch[0] as Item, answer)) ?? []) : answer);
    done += batch.length;
    // Growing back, so that one costly item does not make all the rest travel alone.
    if (++streak >= 4) step = Math.min(size, step * 2);
  }
  return answers.flat();
}

function checkRequest(endpoint: string, body = "{}"): void {
  if (!ENDPOINTS.includes(endpoint)) {
    throw new Failure("the Jira transport calls only the endpoints that keep private text on Jira's side");
  }
  if (endpoint.endsWith("/search/jql") && !idsAndTimes.safeParse(JSON.parse(body)).success) {
    throw new Failure("a Jira search may ask for ids and times only");
  }
}

function checkResponse(driver: JiraDriver, endpoint: string, response: HttpResponse, now: number): void {
  const { status, headers } = response;
  if (status === 401 && /scope does not match/i.test(response.body)) {
    throw new Failure(
      `the token of ${driver.name} lacks a scope: make one with both read:jira-work and read:jira-user, and put it in the secret ${driver.connection.secret}`,
    );
  }
  // With a dead token Jira answers as it would to anyone: 200 and no issues.
  if (status === 401 || /FAILED|DENIED/.test(headers["x-seraph-loginreason"] ?? "")) {
    throw new Failure(
      `Jira does not accept the token of ${driver.name}: check connection.email, and put a new API token in the secret ${driver.connection.secret}`,
    );
  }
  const wait = headers["retry-after"];
  if (status === 429 || (status === 503 && wait)) {
    const asked = /^\d+$/.test(wait ?? "") ? Number(wait) * 1000 : Date.parse(wait ?? "") - now;
    throw new Later("Jira is limiting requests", now + Math.min(asked > 0 ? asked : MINUTE, HOUR));
  }
  if (status === 200) return;
  const answered = `Jira answered ${status} to ${endpoint}`;
  if (status === 400 || (status === 404 && response.body.includes('"errorMessages"'))) {
    const Refusal = response.body.includes("does not exist") ? Missing : Refused;
    throw new Refusal(`${answered}: \`airlock doctor\` checks each query and expression`);
  }
  if (status === 403) throw new Forbidden(`${answered}: give the account and its token read access to Jira`);
  if (status >= 500) throw new (status === 500 ? Broken : Failure)(`${answered}; the next poll tries again`);
  throw new Failure(`${answered}: check the connection's address, which must be a Jira Cloud site`);
}
