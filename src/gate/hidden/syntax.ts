import { parse, postprocess, preprocess } from "micromark";
import { gfmAutolinkLiteral } from "micromark-extension-gfm-autolink-literal";
import { gfmFootnote } from "micromark-extension-gfm-footnote";
import { gfmTable } from "micromark-extension-gfm-table";
import type { Span } from "./cut.ts";

/** One of micromark's tokens. Unlike a syntax tree's nodes, they give the place of a title, a label or a cell. */
export interface Token extends Span {
  type: string;
  parent: Token | undefined;
  children: Token[];
}

// These three change where code and HTML begin. Emphasis does not, and is slow to resolve.
const EXTENSIONS = [gfmTable(), gfmFootnote(), gfmAutolinkLiteral(), { disable: { null: ["attention"] } }];

/** Every token, in the order of the source. */
export function tokenize(text: string): Token[] {
  // micromark does not count a leading byte order mark.
  const shift = text.startsWith("\uFEFF") ? 1 : 0;
  const chunks = preprocess()(text, undefined, true);
  const tokens: Token[] = [];
  let parent: Token | undefined;
  for (const [step, { type, start, end }] of postprocess(
    parse({ extensions: EXTENSIONS }).document().write(chunks),
  )) {
    if (step === "exit") {
      parent = parent?.parent;
      continue;
    }
    const token: Token = { type, start: start.offset + shift, end: end.offset + shift, parent, children: [] };
    parent?.children.push(token);
    tokens.push(token);
    parent = token;
  }
  return tokens;
}

export function child(token: Token | undefined, ...types: string[]): Token | undefined {
  return types.reduce((found, type) => found?.children.find((inner) => inner.type === type), token);
}
