import { readPrivateHosts, secretVariable } from "../../config/operator.ts";
import { diagnoseJira } from "../../jira/diagnose.ts";
import { createSend } from "../../net/send.ts";
import { ok, problem, type Finding, type Tenant } from "./finding.ts";

export function checkSecrets({ env, owner, config }: Tenant): Finding[] {
  const { lanes, sources, classifiers, notify, poll } = config.settings;
  const connections = poll.input_drivers.map(({ connection }) => connection);
  const users = [lanes, sources, classifiers, notify, connections].flatMap((group): object[] =>
    Object.values(group),
  );
  const variables = users.flatMap((user) =>
    "secret" in user ? [secretVariable(owner, String(user.secret))] : [],
  );
  return [...new Set(variables)].map((variable) =>
    env[variable]
      ? ok(`${variable} is set`)
      : problem(
          `the config names a secret, and ${variable} is not set`,
          "Set it in .env or the server's environment, and restart the server.",
        ),
  );
}

export async function checkJira({ env, owner, config }: Tenant): Promise<Finding[]> {
  const findings = [];
  for (const driver of config.settings.poll.input_drivers) {
    // A missing one is already reported among the secrets.
    const token = env[secretVariable(owner, driver.connection.secret)];
    if (!token) continue;
    const send = createSend({ privateHosts: readPrivateHosts(env) });
    for (const { ok: passed, message, fix } of await diagnoseJira({ driver, token, send })) {
      findings.push(passed ? ok(message) : problem(message, fix ?? "Check this driver in airlock.yml."));
    }
  }
  return findings;
}
