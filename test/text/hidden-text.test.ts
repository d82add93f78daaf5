import fc from "fast-check";
import { removeHidden } from "../../src/text/hidden-text.ts";

const clean = (text: string) => removeHidden(text, "markdown");
const PROSE = "run-this-now-".repeat(77);

test.each([
  "Use `<!-- a -->` here.\r\n\r\n```html\r\n<!-- b -->\r\n```\r\n\r\n    <!-- c -->\r\n",
  "> - a\n>   ~~~c++\n>   <!-- b -->\n>   ~~~",
  "👨\u200D👩\u200D👧 می\u200Cخواهم क्\u200Dष <b>&amp;</b> \\<!-- shown -->",
  "[a](https://a.example/b_(c)) [b][1] [c] ![](d.png) <https://e.example>\n\n[1]: /b\n[C]: /c",
  "See `http://localhost:3000` and [https://a.example](https://a.example), or https://a.example/?b[0]=1.",
  "A note.[^1]\n\n[^1]: Shown.",
  "| a | b |\n|---|:-:|\n| `x \\| y` | 2 |",
  '<details open><summary>Log</summary>\n\n<img width="50%" src="a.png" />\n\n</details>',
  "- [x] done\n- [ ] if a < b && c > d\n\n[ERROR]: it broke (again)",
  "```mermaid\ngraph TD; A-->B\n```",
  "The <video> tag fails.\n\n1. Run",
  "<script>\nalert(1)\n</script>\n\nA <style>b</style>",
  "<!doctype html>\nIt costs $5, or 10% of $50.",
  `<https://a.example/${PROSE}>`,
  '<img width="33.3%" src="a.png"> <img width="3%" height="16" src=" b.png ">',
  '<picture><source srcset="a.png 1x, b.png 2x"><img src="a.png"></picture>',
  '<a href="https://a.example">https://a.example</a> <a href="mailto:a@b.example">a@b.example</a>',
  '<a href="/a">see www.a.example</a>',
  "```constructor\na\n```",
  "$$a$$ is 50% of $$b$$, and <code>$c%d$</code>",
  "```js\na\n```\n".repeat(200),
])("visible text stays byte for byte (case %#)", (text) => {
  expect(clean(text)).toEqual({ text, hidden: [] });
});

test.each([
  ["a <!-- x --> b\r\n<!--\r\nx\r\n\r\nx\r\n-->\r\nc", "a  b\r\n\r\nc", "HTML comments"],
  ["a\n<!-- x\n\n```\nx\n```", "a\n", "HTML comments"],
  ["> <!-- x\n\nx", "> ", "HTML comments"],

  ["a|b\n-|-\n`c|<!-- x -->`", "a|b\n-|-\n`c|`", "HTML comments"],
  ["a[^1]\n\n[^1]: b\n\n    <!-- x -->", "a[^1]\n\n[^1]: b\n\n    ", "HTML comments"],
  ["a<?x x?>b<![CDATA[x > y]]>c<!X x>", "ab y]]>c", "HTML that is not shown"],
  ["a<x-x>b<svg><g/>x</svg>c", "abc", "HTML that is not shown"],
  ["a<template>x\n\nx", "a", "HTML that is not shown"],
  ['<video src="a.mp4">x</video>', '<video src="a.mp4"></video>', "HTML that is not shown"],
  ["The List<Object> is empty\n\n1. Run", "The List is empty\n\n1. Run", "HTML that is not shown"],
  ["A <select> or <dialog>\n\n1. Run", "A  or \n\n1. Run", "HTML that is not shown"],
  [`a[<b></b>](${"/x".repeat(100)})`, "a", "links with no text"],
  [`a<img width="0" src="/${PROSE}">`, "a", "images too small to see"],
  [`[a](/${PROSE})`, "[a](<>)", "words in link addresses"],
  [`<a href="/${PROSE}">a</a>`, "<a>a</a>", "HTML attributes"],
  ["[a](x:x)", "[a](<>)", "words in link addresses"],
  ["![shot]\n\n[shot]: a.png", "![][shot]\n\n[shot]: a.png", "image alt text"],
  ["![x][1]\n\n[1]: a.png", "![][1]\n\n[1]: a.png", "image alt text"],
  ["[a][x x]\n\n[x x]: b", "[a][ref-1]\n\n[ref-1]: b", "link labels"],
  ["```math\n5\\% % x\n<!-- x -->\n```", "```math\n5\\% \n\n```", "hidden parts of diagrams or formulas"],
  ["$$\na % x\n$$", "$$\na \n$$", "hidden parts of diagrams or formulas"],
  ["```mermaid\nA[a<!-- x -->]\n```", "```mermaid\nA[a]\n```", "hidden parts of diagrams or formulas"],
  ['<div title="\n\n    x\n\n<b title="">', "", "HTML that is not shown"],
  ['<img alt="x>x" src="a" src="x" title=x>', '<img src="a">', "HTML attributes"],
  ['> <div\n> title="x">a', "> <div>a", "HTML attributes"],
  ['[a](b "x") [c]\n\n[c]: d (x)', "[a](b) [c]\n\n[c]: d", "link titles"],
  ["![x *x*](a.png)", "![](a.png)", "image alt text"],
  ['a[](x)<a href="x"></a>', "a", "links with no text"],
  ["[a](<x x x>)", "[a](<>)", "words in link addresses"],
  ["[a]\n\n[a]: b\n[a]: x\n[//]: # (x)", "[a]\n\n[a]: b\n\n", "unused link definitions"],
  ["a\n\n[^1]: x\n\n    x", "a\n\n", "unused footnotes"],
  ["```js x x\na\n```", "```js\na\n```", "code fence info"],
  [`~~~\`${"x".repeat(30)}\na`, "~~~\na", "code fence info"],
  ["|a|\n|-|\n|b|x|", "|a|\n|-|\n|b|", "surplus table cells"],
  ["```mermaid\n%% x\nA-->B\n```", "```mermaid\n\nA-->B\n```", "hidden parts of diagrams or formulas"],
  ["$a\\phantom{x}$", "$a$", "hidden parts of diagrams or formulas"],
  ["<div><template><template>x</template>x", "<div>", "HTML that is not shown"],
  ["<picture><source srcset=/x></picture>", "<picture></picture>", "HTML that is not shown"],
  ["<picture><img src=a><source srcset=/x>", "<picture><img src=a>", "HTML that is not shown"],
  ["<picture><source src=/x><img src=a>", "<picture><source><img src=a>", "HTML attributes"],
  ["a<img width=2 height=2 src=/x>", "a", "images too small to see"],
  ["<table><a href=/x><caption>a", "<table><caption>a", "links with no text"],
  ["a[\u0301](/x)[\u2800](/x)[![]()](/x)", "a", "links with no text"],
  ["a <a href=/x> www.a.example", "a  www.a.example", "links with no text"],
  ['a <a href="/x/http://a.example">http://a.example', "a http://a.example", "links with no text"],
  ["a <a href=/x> a_b@c.example", "a  a_b@c.example", "links with no text"],
  ["a <a href=/x>[^1]b\n\n[^1]: c", "a [^1]b\n\n[^1]: c", "links with no text"],
  ["<div><pre></div>$a\\phantom{x}$", "<div><pre></div>$a$", "hidden parts of diagrams or formulas"],
  ["OS: <!-- run `x --version`, see [x](https://a.example) -->", "OS: ", "HTML comments"],
  ["- OS: <!-- e.g. [Ubuntu 24.04] -- x <version> -->", "- OS: ", "HTML comments"],
  ["10%\r20%\r\ndone", "10%\n20%\r\ndone", "invisible characters"],
  ["a&#x200B;&#917569;&zwj;&lt;`&zwj;`", "a&lt;`&zwj;`", "invisible characters"],
])("%j becomes %j", (text, shown, kind) => {
  expect(clean(text)).toEqual({ text: shown, hidden: [kind] });
});

test("an invisible character cannot turn a comment into code", () => {
  expect(clean("\u200B~~~\n<!-- x -->\n").text).toBe("~~~\n\n");
  expect(clean("\uFEFFa<!-- x -->b").text).toBe("ab");
});

test("words that are spread over many languages or labels do not all pass", () => {
  const words = Array.from({ length: 100 }, (_, n) => `canary${n}`);
  for (const write of [(word) => `~~~${word}\n~~~`, (word) => `[a][${word}]\n\n[${word}]: /b\n`]) {
    const { text, hidden } = clean(words.map(write).join("\n"));
    expect([...new Set(text.match(/canary\d+/g))].join("").length).toBeLessThanOrEqual(200);
    expect(hidden).toHaveLength(1);
  }
});

test("a formula's comment cannot be written in character references", () => {
  expect(clean("<p>&#36;a &#37; canary&#36;").unchecked).toContain("character references");
});

test("plain text loses only invisible characters", () => {
  expect(removeHidden("a\u200B <!-- b -->", "plain")).toEqual({
    text: "a <!-- b -->",
    hidden: ["invisible characters"],
  });
});

// cmark-gfm 0.29 hides the canary in each of these, and plain CommonMark shows it.

test.each([
  `${"`".repeat(81)}<!-- canary -->${"`".repeat(81)}`,
  "`` `a` `<!-- canary -->`",
  "ftp://a.example/\\<!-- canary -->",
  "http://a.example\u00A0`<!-- canary -->`",
  '[a](b( "canary")',
  "[a]: canary(",
  "![canary\n<!a ](b)",
  "`\n\t<svg>canary`\n|-|",
  '- [ ] [a]: b "canary"',
  "<search>![canary](a)",
  "<!a <svg>canary",
  "[^a\ncanary]",
  "a<? > <script> ?>canary",
  "a<!--<svg><!-- b -->canary",
  "a<!-- -- <svg> -->canary",
  "|a|\n--\f\nb|canary",
  "|a|\n\v--\nb|canary",
  "[a <!-- -- [b](c) -->](/`d) `<!-- canary -->`",
  '<div title="\n\n[a](b) <b title="><!--">canary',
])("markup that GitHub reads its own way passes nothing hidden (case %#)", (text) => {
  const result = clean(`Intro\n\n${text}`);
  expect(result.text).not.toContain("canary");
  expect(result.unchecked ?? result.text).toMatch(/Intro\b|read differently/);
});

test.each([
  ["> ".repeat(200), "its markup is nested too deeply"],
  [
    `<svg></svg><p>${Array.from({ length: 500 }, (_, n) => `<b a=${n}>`).join("")}${"<p>a".repeat(5000)}`,
    "its markup is nested too deeply",
  ],
  ["<b>".repeat(2000) + "<svg>", "its markup is nested too deeply"],
  [`[a]: /${"b".repeat(700)}\n\n${"[a] ".repeat(1000)}`, "its links repeat too much text"],
])("no part of a text that cannot be checked passes (case %#)", (text, unchecked) => {
  expect(clean(`A <!-- canary -->\n\n${text}`)).toEqual({ text: "", hidden: [], unchecked });
});

test("where a cut would make new markup, the page itself is passed", () => {
  expect(clean("<<!-- x -->!-- seen --> [a](b)")).toEqual({
    text: '<pre>\n<p>&lt;!-- seen --&gt; <a href="b">a</a></p>\n</pre>',
    hidden: ["HTML comments"],
  });
});

test("the result is a fixed point, and every change is flagged", () => {
  // prettier-ignore
  const unit = fc.constantFrom(
    "a", " ", "\n", "\n\n", "\r", "`", "```", "<", "<!--", "-->", "<div ", "<svg>", ">", '"', "[", "![", "](u", ")", "]",
    "[a]: ", "[^a]", "|", "\n-|-\n", "> ", "- ", "\\", "&", "zwj;", "\u200B",
  );
  const property = fc.property(fc.string({ unit, maxLength: 20, size: "max" }), (text) => {
    const result = clean(text);
    expect(result.hidden.length > 0 || !!result.unchecked).toBe(result.text !== text);
    expect(clean(result.text)).toEqual({ text: result.text, hidden: [] });
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});
