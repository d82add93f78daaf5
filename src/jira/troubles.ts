import { groupBy } from "../gate/chunks.ts";
import type { JiraDriver, SourceTrust } from "../gate/types/config.ts";
import { code } from "../text/inert.ts";
import { count, firstFew } from "../text/shorten.ts";
import { showIssue } from "./identity.ts";
import { type State, SUSPICIOUS } from "./state.ts";

/** What a poll goes on in spite of. */
export interface Troubles {
  /** Each issue that is set aside, and what of it could not be read. */
  setAside: { issue: string; what: string }[];
  /** The issues that Jira stopped showing, where several went at once. */
  vanished: string[];
  /** The projects whose roles the account may not read. */
  noRoles: string[];
  /** The account no longer sees any issue that it was watching. */
  blind: boolean;
}

export function troublesOf(driver: JiraDriver, key: string, { marks, noRoles, blind }: State): Troubles {
  const opaque = driver.privacy_gate.opaque_ids;
  const nameOf = (id: number, known = `id = ${id}`) => showIssue(driver, key, { id, key: known }).key;
  const together = groupBy(marks, ([, { vanished }]) => vanished);
  return {
    setAside: [...marks].flatMap(([id, { unread }]) =>
      unread?.what ? { issue: nameOf(id, unread.key), what: unread.what } : [],
    ),
    vanished: [...together].flatMap(([when, group]) =>
      when && group.length >= SUSPICIOUS ? group.map(([id]) => nameOf(id)) : [],
    ),
    noRoles: Object.values(noRoles).map((project) => (opaque ? "[hidden]" : project)),
    blind: blind ?? false,
  };
}

/** A paragraph of Markdown for each trouble. Unreadable roles are one only where trust depends on them. */
export function describeTroubles(
  { setAside, vanished, noRoles, blind }: Troubles,
  trust?: SourceTrust,
): string[] {
  const paragraphs: string[] = [];
  if (blind) {
    paragraphs.push(
      "The Jira account no longer sees any of the issues that it was watching. Check that it may still browse their projects. The cursor waits until it finds an issue again, so nothing is skipped.",
    );
  } else if (vanished.length > 0) {
    paragraphs.push(
      `Jira no longer shows the account ${count(vanished.length, "issue")} that it was watching. If they were deleted, there is nothing to do. Otherwise let it browse them again: for a week Airlock looks for them hourly, and reports what it missed of any that is back.`,
      list(vanished.map(code)),
    );
  }
  if (setAside.length > 0) {
    paragraphs.push(
      `Jira would not give all of ${count(setAside.length, "issue")}. Each is set aside and tried again, and its changes are reported once it can be read. Shorten what is named here, or take it out of \`allowed_fields\`. The other issues are polled as usual.`,
      list(setAside.map(({ issue, what }) => `${code(issue)}: ${what}`)),
    );
  }
  if (noRoles.length > 0 && trust?.trusted_actors.roles.length) {
    paragraphs.push(
      `Jira does not let the account read the roles in ${[...new Set(noRoles)].map(code).join(", ")}, so \`roles\` in trust.yml trusts nobody there, and what people ask for waits in quarantine. List them under \`account_ids\`, or let the account administer the project.`,
    );
  }
  return paragraphs;
}

function list(lines: string[]): string {
  return `- ${firstFew(lines, "\n- ", "\n- ")}`;
}
