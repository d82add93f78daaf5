import { z } from "zod";
import { describeError, Failure } from "../gate/errors.ts";
import { boundaryOf } from "../gate/privacy/boundary.ts";
import { parseQuery } from "../gate/privacy/jql.ts";
import { type Finding, ok, problem, warning } from "../schema/finding.ts";
import { count } from "../text/shorten.ts";
import { readComments, readHistory } from "./activity.ts";
import { Jira, orRefused, parseAnswer, Refused, type Site } from "./client.ts";
import { accountId, evaluate, type SetAside } from "./evaluate.ts";
import * as expressions from "./expressions.ts";
import { type Issue, readFields, readOutlines } from "./fields.ts";
import { place, readStatuses } from "./place.ts";
import { areValid } from "./queries.ts";
import { askRoles } from "./roles.ts";
import { findLatest } from "./search.ts";

const REPORT = "Airlock cannot poll this site; please report it, naming the expression";
const SAMPLES = 20;

/**
 * Who the token is, and whether the site takes each query and expression. A finding tells only of what was
 * asked, and quotes nothing of Jira's. `needsRoles` says that trust.yml trusts by them.
 */
export async function diagnoseJira(site: Site, needsRoles: boolean): Promise<Finding[]> {
  // A diagnosis never waits, so it has no use for the time at which a rate limit ends.
  const jira = new Jira(site, () => 0);
  const findings: Finding[] = [];
  try {
    for await (const finding of examine(jira, needsRoles)) findings.push(finding);
  } catch (error) {
    const fix = `check the connection of ${site.driver.name} in airlock.yml and its secret, then run this again`;
    findings.push(problem(describeError(error), fix));
  }
  return findings.map((finding) => ({ ...finding, message: `${site.driver.name}: ${finding.message}` }));
}

async function* examine(jira: Jira, needsRoles: boolean): AsyncGenerator<Finding> {
  const self = await evaluate(jira, expressions.SELF, {}, accountId);
  if (self === null) throw new Failure("Jira treats the token as anonymous");
  yield ok(`the token belongs to the account ${self}`);

  const { queries } = jira.driver;
  const valid = await areValid(jira, queries);
  const samples = new Set<number>();
  for (const [index, query] of queries.entries()) {
    const hits = valid[index] && (await orRefused(findLatest(jira, parseQuery(query).text, SAMPLES)));
    if (!hits || hits instanceof Refused) {
      const fix = "try it in Jira's issue search, signed in as the polling account";
      yield problem(`Jira refuses query ${index + 1}: ${query}`, fix);
      continue;
    }
    for (const id of hits.keys()) samples.add(id);
    yield ok(`query ${index + 1} is valid${hits.size > 0 ? "" : ", but matches no issue"}`);
  }

  yield* analyse(jira);
  if (valid.includes(false)) return;
  const issues = yield* tryFields(jira, [...samples]);
  if (issues.length === 0) return;
  yield* tryActivity(jira, issues);
  yield await tryRoles(jira, issues, self, needsRoles);
}

async function* analyse(jira: Jira): AsyncGenerator<Finding> {
  const allowed = jira.driver.privacy_gate.allowed_fields;
  const named = Object.entries({
    issues: expressions.OUTLINE,
    fields: expressions.fieldsExpression(allowed),
    history: expressions.HISTORY,
    comments: expressions.commentExpression(allowed),
    roles: expressions.ROLES,
    ...(allowed.includes("labels") && { labels: expressions.PAST_LABELS }),
    ...(allowed.some(expressions.isCustom) && { "custom fields": expressions.CUSTOM_FIELD }),
  });
  const schema = z.object({ results: z.array(z.object({ valid: z.boolean() })) });
  const ask = async (check: "syntax" | "type") => {
    const request = {
      check,
      expressions: named.map(([, text]) => text),
      contextVariables: expressions.VARIABLES,
    };
    const answer = await orRefused(jira.jiraExpressions.analyseExpression(request));
    return answer instanceof Refused ? [] : parseAnswer(schema, answer, "the analysis").results;
  };
  const [syntax, types] = [await ask("syntax"), await ask("type")];
  for (const [index, [name]] of named.entries()) {
    const what = `the expression for ${name}`;
    if (!syntax[index]?.valid) yield problem(`the site refuses ${what}`, REPORT);
    else if (types[index]?.valid) yield ok(`the site accepts the syntax and types of ${what}`);
    else {
      // Atlassian calls its type check experimental.
      const fix = "see whether the trial reads and `airlock jira preview` work, and report it if they do not";
      yield warning(`the site's type check refuses ${what}`, fix);
    }
  }
}

/** Keeps what Jira refused, to tell of it after the trial. */
function refusals() {
  const refused = new Map<string, number[]>();
  const setAside: SetAside = (id, what) => void refused.set(what, [...(refused.get(what) ?? []), id]);
  function report(what: string, read: number, whyNot: string): Finding[] {
    const problems = [...refused].map(([part, ids]) =>
      problem(
        `the site will not read ${part.replace(/^its /, "the ")} of the issues with id in (${ids.join(", ")})`,
        "if other issues can be read, shorten what is named; if none can, please report it",
      ),
    );
    refused.clear();
    if (read > 0) return [...problems, ok(`a trial read of ${what} works, on ${count(read, "issue")}`)];
    const fix = "make such an issue and run this again";
    return problems.length > 0 ? problems : [warning(`no trial read of ${what} was made: ${whyNot}`, fix)];
  }
  return { setAside, report };
}

/** Custom fields and permissions show only on real issues. Returns those that are inside the queries. */
async function* tryFields(jira: Jira, ids: number[]): AsyncGenerator<Finding, Issue[]> {
  const { setAside, report } = refusals();
  const outlines = await readOutlines(jira, ids, setAside);
  const placed = await place(
    jira,
    boundaryOf(jira.driver.queries),
    outlines.issues,
    await readStatuses(jira),
  );
  const issues = placed.filter(({ matches }) => matches).map(({ issue }) => issue);
  const all = [...(await readFields(jira, issues, setAside)).values()];
  yield* report("the allowed fields", all.length, "no issue matches the queries");

  for (const field of jira.driver.privacy_gate.allowed_fields.filter(expressions.isCustom)) {
    if (all.some((fields) => fields[field] !== null)) continue;
    const [exists] = await areValid(jira, [`cf[${field.replace(/\D/g, "")}] is EMPTY`]);
    const fix = "check its number in allowed_fields";
    yield exists
      ? warning(`${field} has no value on the issues that were tried`, fix)
      : problem(`the site knows no ${field}`, fix);
  }
  return issues;
}

/** One page of each list, with no text. */
async function* tryActivity(jira: Jira, issues: Issue[]): AsyncGenerator<Finding> {
  const { setAside, report } = refusals();
  const newest = issues.map((issue) => ({ issue, since: issue.updated + 1 }));
  const histories = await readHistory(jira, newest, { margin: 0, named: [], setAside });
  const edited = [...histories.values()].filter((history) => history.length > 0);
  yield* report("history", edited.length, "none of the issues that were tried has been edited");

  const firstComments = issues
    .filter(({ commentCount }) => commentCount > 0)
    .map((issue) => ({ issue: { ...issue, commentCount: 1, desk: true }, since: 0, inside: [] }));
  const { size } = await readComments(jira, firstComments, setAside);
  yield* report("comments", size, "none of the issues that were tried has one");
}

async function tryRoles(jira: Jira, issues: Issue[], self: string, needed: boolean): Promise<Finding> {
  const others = new Map(
    issues.flatMap(({ creator, project }) => (creator && creator !== self ? [[creator, project]] : [])),
  );
  // An account that was deleted is refused too, so a few are tried.
  for (const [account, project] of [...others].slice(0, 3)) {
    if (!((await orRefused(askRoles(jira, project, [account]))) instanceof Refused))
      return ok("a trial read of another account's roles works");
  }
  const message =
    others.size > 0
      ? "the site will not read another account's roles, so everyone's role is external"
      : "no trial read of roles was made: nobody else created the issues that were tried";
  if (!needed) return ok(`${message}; trust.yml does not need them`);
  const fix = "trust by account_ids in trust.yml, or let the account administer the project";
  return (others.size > 0 ? problem : warning)(message, fix);
}
