import { buildSchema, graphqlSync, GraphQLError } from "graphql";
import { authorize } from "../access.ts";
import { stamp } from "../shapes.ts";
import { nodeId, Refusal, type Comment, type Repo, type Thread, type User } from "../state.ts";
import { Reply, route, type Call } from "./route.ts";

const COMMENT = `id: ID! body: String! author: Actor editor: Actor
  createdAt: DateTime! updatedAt: DateTime! lastEditedAt: DateTime`;
const THREAD = `${COMMENT} databaseId: Int number: Int! title: String! closed: Boolean! locked: Boolean!`;
const timeline = (type: string) =>
  `timelineItems(first: Int, last: Int, since: DateTime, itemTypes: [${type}TimelineItemsItemType!]):
     ${type}TimelineItemsConnection!`;
const timelineTypes = (type: string) => `
  enum ${type}TimelineItemsItemType { RENAMED_TITLE_EVENT }
  union ${type}TimelineItems = RenamedTitleEvent
  type ${type}TimelineItemsConnection { nodes: [${type}TimelineItems] }`;

// A part of GitHub's schema, under its names. As there, a discussion has no timeline.
const SCHEMA = buildSchema(`
  scalar DateTime
  scalar GitObjectID
  interface Node { id: ID! }
  interface Actor { login: String! }
  interface Comment { ${COMMENT} }
  type User implements Actor & Node { id: ID! login: String! databaseId: Int }
  type Bot implements Actor & Node { id: ID! login: String! databaseId: Int }
  type RenamedTitleEvent { createdAt: DateTime! actor: Actor previousTitle: String! currentTitle: String! }
  ${timelineTypes("Issue")}
  ${timelineTypes("PullRequest")}
  type Issue implements Node & Comment { ${THREAD} ${timeline("Issue")} }
  type PullRequest implements Node & Comment { ${THREAD} ${timeline("PullRequest")} headRefOid: GitObjectID! }
  type Discussion implements Node & Comment { ${THREAD} }
  type IssueComment implements Node & Comment { ${COMMENT} databaseId: Int }
  type PullRequestReview implements Node & Comment { ${COMMENT} databaseId: Int }
  type PullRequestReviewComment implements Node & Comment { ${COMMENT} databaseId: Int }
  type DiscussionComment implements Node & Comment { ${COMMENT} databaseId: Int }
  union IssueOrPullRequest = Issue | PullRequest
  type Repository {
    databaseId: Int
    issueOrPullRequest(number: Int!): IssueOrPullRequest
    issue(number: Int!): Issue
    pullRequest(number: Int!): PullRequest
    discussion(number: Int!): Discussion
  }
  type Query {
    node(id: ID!): Node
    nodes(ids: [ID!]!): [Node]!
    repository(owner: String!, name: String!): Repository
    user(login: String!): User
  }
`);

const PERMISSIONS = { Issue: "issues", PullRequest: "pull_requests", Discussion: "discussions" };

const failure = (type: string, message: string) => new GraphQLError(message, { extensions: { type } });
const missing = (what: string) => failure("NOT_FOUND", `Could not resolve to ${what}.`);

/** Unlike REST, GraphQL gives a bot's login without `[bot]`, and null for a deleted account. */
function actor(user: User | undefined) {
  if (!user || user.deleted) return null;
  return {
    __typename: user.type,
    id: nodeId(user.id),
    login: user.login.replace("[bot]", ""),
    databaseId: user.id,
  };
}

function renames(thread: Thread, { first, last, since }: any) {
  if (!first && !last)
    return failure("MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` or `last` value.");
  if ((first ?? last) > 100) return failure("EXCESSIVE_PAGINATION", "Requesting more than 100 records.");
  const all = thread.events
    .filter(({ rename, at }) => rename && (!since || at >= Date.parse(since)))
    .map(({ at, actor: by, rename }: any) => ({
      __typename: "RenamedTitleEvent",
      createdAt: stamp(at),
      actor: actor(by),
      previousTitle: rename.from,
      currentTitle: rename.to,
    }));
  return { nodes: first ? all.slice(0, first) : all.slice(-last) };
}

function resolvers({ world, caller }: Call) {
  function refusal(repo: Repo, permission: string) {
    try {
      return authorize(caller, repo, permission, "read");
    } catch (error: any) {
      return error.status === 404 ? missing("a node") : failure("FORBIDDEN", error.message);
    }
  }

  function node(found: Thread | Comment | undefined) {
    if (!found) return missing("a node");
    const thread = "thread" in found ? found.thread : found;
    const edit = found.edits.at(-1);
    return (
      refusal(thread.repo, PERMISSIONS[thread.type]) ?? {
        __typename: found.type,
        id: found.nodeId,
        databaseId: found.id,
        body: found.body ?? "",
        author: actor(found.user),
        editor: actor(edit?.by),
        createdAt: stamp(found.createdAt),
        updatedAt: stamp(found.updatedAt),
        lastEditedAt: edit ? stamp(edit.at) : null,
        number: thread.number,
        title: thread.title,
        closed: thread.state === "closed",
        locked: thread.locked,
        headRefOid: thread.pull?.sha,
        timelineItems: (args: object) => renames(thread, args),
      }
    );
  }

  return {
    node: ({ id }: any) => node(world.nodes.get(id)),
    nodes: ({ ids }: any) => ids.map((id: string) => node(world.nodes.get(id))),
    user: ({ login }: any) => {
      const user = world.users.get(login.toLowerCase());
      return user?.type === "User" ? actor(user) : missing(`a User with the login of '${login}'`);
    },
    repository: ({ owner, name }: any) => {
      const repo = world.repos.get(`${owner}/${name}`.toLowerCase());
      if (!repo) return missing("a Repository");
      const numbered =
        (...types: string[]) =>
        ({ number }: any) => {
          const thread = repo.threads[number - 1];
          return node(thread && types.includes(thread.type) ? thread : undefined);
        };
      return (
        refusal(repo, "metadata") ?? {
          databaseId: repo.id,
          issueOrPullRequest: numbered("Issue", "PullRequest"),
          issue: numbered("Issue"),
          pullRequest: numbered("PullRequest"),
          discussion: numbered("Discussion"),
        }
      );
    },
  };
}

export const GRAPHQL_ROUTE = route("POST ^/api/graphql", (call) => {
  if (call.caller.kind === "anonymous" || call.caller.kind === "app")
    throw new Refusal(401, "Bad credentials");
  const { query: source, variables: variableValues } = call.body;
  const { data, errors } = graphqlSync({
    schema: SCHEMA,
    source,
    variableValues,
    rootValue: resolvers(call),
  });
  return new Reply(200, {
    data,
    errors: errors?.map(({ message, path, extensions }) => ({ type: extensions.type, path, message })),
  });
});
