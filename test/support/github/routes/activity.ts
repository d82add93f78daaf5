import { authorize } from "../access.ts";
import { readableFork } from "../git.ts";
import { stamp, userJson } from "../shapes.ts";
import { found } from "../state.ts";
import { nodeId } from "../world.ts";
import { nextLink, pageSize, Reply, route } from "./route.ts";

export const ACTIVITY_ROUTE = route("GET /repos/:owner/:repo/activity", (call) => {
  const { world, caller, params, query } = call;
  const name = `${params.owner}/${params.repo}`;
  const repo = world.repos.get(name.toLowerCase());
  if (repo) authorize(caller, repo, "contents", "read");
  const matching = found(repo ?? readableFork(world, name)).activity.filter(
    ({ branch, type }) =>
      [branch, `refs/heads/${branch}`].includes(query.ref ?? branch) &&
      type === (query.activity_type ?? type),
  );
  if (query.direction !== "asc") matching.reverse();
  const rest = matching.slice(matching.findIndex(({ id }) => String(id) === query.after) + 1);
  const shown = rest.slice(0, pageSize(call));
  const body = shown.map(({ id, before, after, branch, at, type, by }) => ({
    id,
    node_id: nodeId(id),
    before,
    after,
    ref: `refs/heads/${branch}`,
    timestamp: stamp(at),
    activity_type: type,
    actor: by.deleted ? null : userJson(by),
  }));
  return new Reply(200, body, rest.length > shown.length ? nextLink(call, "after", shown.at(-1)!.id) : {});
});
