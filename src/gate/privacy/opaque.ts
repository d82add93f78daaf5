import { createCipheriv, createHmac, timingSafeEqual } from "node:crypto";

// Stand-ins are encryptions, so the key alone maps them back. Equal inputs give equal stand-ins.

const TAG_BYTES = 16;
const HALF = 2 ** 26;
const ROUNDS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
/** Real ids lie below this, so all but one in 65,536 numbers made with another key are told apart. */
const ID_LIMIT = 2 ** 36;

/** The text's MAC is both its check and its IV, as in SIV. */
export function sealText(key: string, text: string): string {
  const tag = tagOf(key, text);
  return Buffer.concat([tag, crypt(key, tag, Buffer.from(text))]).toString("base64url");
}

export function openText(key: string, sealed: string): string | null {
  const bytes = Buffer.from(sealed, "base64url");
  if (bytes.length < TAG_BYTES) return null;
  const tag = bytes.subarray(0, TAG_BYTES);
  const text = crypt(key, tag, bytes.subarray(TAG_BYTES)).toString();
  return timingSafeEqual(tag, tagOf(key, text)) ? text : null;
}

/** A positive integer that JSON and jq hold exactly. */
export function sealNumber(key: string, id: number): number {
  return feistel(key, id, ROUNDS) + 1;
}

export function openNumber(key: string, sealed: number): number | null {
  if (!(Number.isInteger(sealed) && sealed >= 1 && sealed <= HALF * HALF)) return null;
  const id = feistel(key, sealed - 1, ROUNDS.toReversed());
  return id < ID_LIMIT ? id : null;
}

/** A keyed permutation of 52 bits; the rounds in reverse undo it. */
function feistel(key: string, value: number, rounds: number[]): number {
  let [left, right] = [Math.floor(value / HALF), value % HALF];
  for (const round of rounds) {
    [left, right] = [right, left ^ (mac(key, `round ${round} ${right}`).readUInt32BE() % HALF)];
  }
  return right * HALF + left;
}

function crypt(key: string, iv: Buffer, bytes: Buffer): Buffer {
  return createCipheriv("aes-256-ctr", mac(key, "cipher"), iv).update(bytes);
}

function tagOf(key: string, text: string): Buffer {
  return mac(key, `text ${text}`).subarray(0, TAG_BYTES);
}

function mac(key: string, purpose: string): Buffer {
  return createHmac("sha256", key).update(`opaque ${purpose}`).digest();
}
