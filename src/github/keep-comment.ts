import { HOUR, isoTime } from "../gate/time.ts";
import type { Subject } from "../gate/types/delivery.ts";
import { unless } from "./client.ts";
import { createComment, listMarkedComments, marked, markerOf, type Place } from "./markers.ts";
import { nodesOf, type Page } from "./thread-query.ts";

interface Wanted {
  marker: string;
  body: string;
  /** Its id, if it has been posted. */
  known: string | null;
  /** An earlier attempt, made since then, may have posted it. */
  triedSince: number;
  /** Once posted, it is never edited. */
  final?: true;
}

const DISCUSSION = `query($owner: String!, $repo: String!, $number: Int!, $before: String) {
  repository(owner: $owner, name: $repo) { discussion(number: $number) { id comments(last: 100, before: $before) {
    pageInfo { hasPreviousPage startCursor } nodes { id body createdAt viewerDidAuthor } } } } }`;
const ADD = `mutation($id: ID!, $body: String!) {
  result: addDiscussionComment(input: { discussionId: $id, body: $body }) { comment { id } } }`;
const UPDATE = `mutation($id: ID!, $body: String!) {
  result: updateDiscussionComment(input: { commentId: $id, body: $body }) { comment { id } } }`;

interface Discussion {
  id: string;
  comments: Page<{ id: string; body: string; createdAt: string; viewerDidAuthor: boolean }>;
}

/** Posts or edits one comment of ours on a thread. Resolves to its id, or null if the thread does not take it. */
export function keepComment(place: Place, thread: { type: Subject["type"]; number: number }, given: Wanted) {
  // The hour allows for GitHub's clock.
  const wanted = { ...given, triedSince: Math.max(0, given.triedSince - HOUR) };
  return thread.type === "discussion"
    ? onDiscussion(place, thread.number, wanted).catch(unlessRefused)
    : unless([403, 404, 410, 422], onIssue(place, thread.number, wanted));
}

async function onIssue(
  place: Place,
  number: number,
  { marker, body, known, triedSince, final }: Wanted,
): Promise<string> {
  const { client, owner, repo } = place;
  const earlier = known === null ? await listMarkedComments(place, number, isoTime(triedSince)) : [];
  const id = known ?? earlier.find((comment) => comment.marker === marker)?.id;
  if (id === undefined) return String(await createComment(place, number, marked(marker, body)));
  if (final) return String(id);
  const edit = { owner, repo, comment_id: Number(id), body: marked(marker, body) };
  await client.request("PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}", edit);
  return String(id);
}

async function onDiscussion(
  { client, owner, repo }: Place,
  number: number,
  { marker, body, known, triedSince, final }: Wanted,
) {
  const write = async (mutation: string, id: string) => {
    const variables = { id, body: marked(marker, body) };
    return (await client.graphql<{ result: { comment: { id: string } } }>(mutation, variables)).result.comment
      .id;
  };
  if (known !== null) return write(UPDATE, known);
  for (let before: string | null | undefined; ;) {
    const asked = { owner, repo, number, before };
    const { repository } = await client.graphql<{ repository: { discussion: Discussion } }>(
      DISCUSSION,
      asked,
    );
    const { id, comments } = repository.discussion;
    const nodes = nodesOf(comments);
    const ours = nodes.find((each) => each.viewerDidAuthor && markerOf(each.body) === marker);
    if (ours) return final ? ours.id : write(UPDATE, ours.id);
    const isAllNew = Date.parse(nodes[0]?.createdAt ?? "") >= triedSince;
    if (!isAllNew || !comments.pageInfo.hasPreviousPage) return write(ADD, id);
    before = comments.pageInfo.startCursor;
  }
}

function unlessRefused(error: unknown): null {
  const { errors } = error as { errors?: { type?: string }[] };
  if (errors?.every(({ type }) => type === "FORBIDDEN" || type === "NOT_FOUND" || type === "UNPROCESSABLE"))
    return null;
  throw error;
}
