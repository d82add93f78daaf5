// Texts as large as GitHub takes, of the markup that costs most to read.
import { removeHidden } from "../../src/text/hidden-text.ts";

const clean = (text: string) => removeHidden(text, "markdown");

test.each([
  "[",
  "![a](",
  "a<!--",
  "a\n=\n",
  "> a\nb\n",
  "a<?",
  "[INFO] <b>a</b> at [1](b)\n",
  '{"a": [[1], 2]},\n',
])("262,144 bytes of %j pass whole", (unit) => {
  const rest = unit.repeat(2 ** 18 / unit.length);
  expect(clean(`A <!-- canary -->\n\n${rest}`)).toEqual({ text: `A \n\n${rest}`, hidden: ["HTML comments"] });
});

test("a 262,144-byte log in a code block passes whole", () => {
  const log = `\`\`\`\n${"12:00:00 [INFO] <main> a line of the log <!-- kept --> and so on\n".repeat(4030)}\`\`\``;
  expect(clean(`<!-- x -->\n${log}`)).toEqual({ text: `\n${log}`, hidden: ["HTML comments"] });
});
