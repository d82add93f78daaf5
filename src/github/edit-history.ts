import type { Account, Edit, Subject, Text } from "../gate/types/delivery.ts";
import type { Client } from "./client.ts";
import { query } from "./graphql.ts";

interface Editor {
  __typename: string;
  login: string;
  databaseId?: number;
}

interface Node {
  lastEditedAt: string | null;
  editor: Editor | null;
  headRefOid?: string;
  timelineItems?: { nodes: { createdAt: string; actor: Editor | null }[] };
}

const EDITOR = "{ __typename login ... on User { databaseId } ... on Bot { databaseId } }";
const EDITED = `lastEditedAt editor ${EDITOR}`;
const RENAMED = `timelineItems(last: 100, itemTypes: [RENAMED_TITLE_EVENT]) {
  nodes { ... on RenamedTitleEvent { createdAt actor ${EDITOR} } } }`;
const THREADS = {
  discussion: `discussion(number: $number) { ${EDITED} }`,
  other: `issueOrPullRequest(number: $number) {
    ... on Issue { ${EDITED} ${RENAMED} } ... on PullRequest { headRefOid ${EDITED} ${RENAMED} } }`,
};

/** What GitHub knows of a text's changes, whether or not their webhooks have come. Null if it is gone. */
export async function readEditHistory(
  client: Client,
  subject: Subject,
  text: Text,
): Promise<{ edits: Edit[]; headSha: string | null } | null> {
  const node =
    text.part === "head" ? await readThread(client, subject) : await readComment(client, text.node);
  if (!node) return null;
  const renames = node.timelineItems?.nodes ?? [];
  const changes = node.lastEditedAt
    ? [...renames, { createdAt: node.lastEditedAt, actor: node.editor }]
    : renames;
  return {
    edits: changes.map(({ createdAt, actor }) => ({
      by: actor && toAccount(actor),
      at: Date.parse(createdAt),
    })),
    headSha: node.headRefOid ?? null,
  };
}

async function readThread(client: Client, { type, repo, number }: Subject): Promise<Node | undefined> {
  const [owner, name] = (repo ?? "").split("/");
  const { repository } = await query<{ repository: { issueOrPullRequest?: Node; discussion?: Node } | null }>(
    client,
    `query($owner: String!, $name: String!, $number: Int!) {
      repository(owner: $owner, name: $name) { ${type === "discussion" ? THREADS.discussion : THREADS.other} } }`,
    { owner, name, number },
  );
  return repository?.issueOrPullRequest ?? repository?.discussion;
}

async function readComment(client: Client, id: string | undefined): Promise<Node | null> {
  if (!id) return null;
  const text = `query($id: ID!) { node(id: $id) { ... on Comment { ${EDITED} } } }`;
  return (await query<{ node: Node | null }>(client, text, { id })).node;
}

/** GraphQL leaves out the `[bot]` that webhooks and trust.yml have. */
function toAccount({ __typename, login, databaseId }: Editor): Account {
  const bot = __typename === "Bot";
  return { login: bot ? `${login}[bot]` : login, id: databaseId?.toString() ?? null, bot };
}
