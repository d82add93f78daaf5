import { isUtf8 } from "node:buffer";
import { applyPatch, parsePatch, type StructuredPatch } from "diff";
import {
  type FilePatch,
  type Refused,
  RESULT_LIMITS,
  type ResultRefusal,
  whyNotPath,
} from "../gate/result.ts";
import { removeInvisible } from "../text/invisible.ts";
import { redactCredentials } from "../text/redact.ts";

// These run on a worker thread.

export const PLAIN_FILE = "100644";
export const TEXT_MODES = [PLAIN_FILE, "100755"];

/** A unified diff, as `git diff` writes one. It is taken whole or not at all. */
export function readPatch(text: string): { files: FilePatch[] } | Refused {
  if (/\0|^GIT binary patch/m.test(text)) return { refused: "not_text" };
  let parsed: StructuredPatch[];
  try {
    // A patch that was saved on Windows has CRLF on every line, its headers too.
    parsed = parsePatch(/(?<!\r)\n/.test(text) ? text : text.replaceAll("\r\n", "\n"));
  } catch {
    return { refused: "malformed" };
  }
  if (parsed.length > RESULT_LIMITS.changedFiles) return { refused: "too_large" };
  if (parsed.some(changesMoreThanText)) return { refused: "not_text" };

  const files = parsed.map(toFilePatch);
  const refused = files.map(whyNotFile).find(Boolean);
  if (refused) return { refused };
  const changed = files.map(({ from, to }) => to ?? from);
  return new Set(changed).size < changed.length ? { refused: "malformed" } : { files };
}

function changesMoreThanText({ isBinary, isDelete, oldMode, newMode }: StructuredPatch): boolean {
  if (isBinary) return true;
  return isDelete
    ? !TEXT_MODES.includes(oldMode ?? "")
    : Boolean(oldMode) || (newMode ?? PLAIN_FILE) !== PLAIN_FILE;
}

function toFilePatch({
  oldFileName,
  newFileName,
  isCreate,
  isDelete,
  isCopy = false,
  hunks,
}: StructuredPatch) {
  const from = isCreate || oldFileName === "/dev/null" ? null : (oldFileName ?? null);
  const to = isDelete || newFileName === "/dev/null" ? null : (newFileName ?? null);
  const prefix = (from ?? "a/").startsWith("a/") && (to ?? "b/").startsWith("b/") ? 2 : 0;
  return { from: from?.slice(prefix) ?? null, to: to?.slice(prefix) ?? null, isCopy, hunks };
}

function whyNotFile({ from, to, hunks }: FilePatch): ResultRefusal | undefined {
  const isBroken = hunks.some(({ oldStart, newStart }) => Number.isNaN(oldStart + newStart));
  if (isBroken || (from === to && (from === null || hunks.length === 0))) return "malformed";
  const added = hunks.flatMap(({ lines }) =>
    lines.flatMap((line) => (line.startsWith("+") ? line.slice(1) : [])),
  );
  const written = [to === from ? "" : to, ...added].join("\n");
  const wrongPath = [from, to].map((path) => (path === null ? undefined : whyNotPath(path))).find(Boolean);
  if (wrongPath) return wrongPath;
  if (redactCredentials(written) !== written) return "secret";
  // A file may start with a byte order mark.
  const startsFile =
    hunks[0]?.newStart === 1 && hunks[0].lines.find((line) => /^[+ ]/.test(line))?.startsWith("+");
  const text = `${added.join("\n")}\n`.slice(startsFile && added[0]?.startsWith("\uFEFF") ? 1 : 0);
  return removeInvisible(text) === text ? undefined : "invisible";
}

/** A file's new text, from its old bytes in Base64. */
export function patchFile(base64: string, { to, hunks }: FilePatch): { text: string } | Refused {
  const bytes = Buffer.from(base64, "base64");
  if (!isUtf8(bytes) || bytes.includes(0)) return { refused: "not_text" };
  const unnamed = { oldFileName: "", newFileName: "", oldHeader: "", newHeader: "" };
  const text = applyPatch(bytes.toString(), { ...unnamed, hunks });
  return text === false || (to === null && text !== "") ? { refused: "conflict" } : { text };
}
