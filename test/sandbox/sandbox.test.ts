import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { Failure } from "../../src/gate/errors.ts";
import type { Params, Routing } from "../../src/gate/types/config.ts";
import { createSandbox } from "../../src/sandbox/sandbox.ts";

const sandbox = createSandbox();
const evaluate = sandbox.evaluator("acme");
const built = (file: string) => JSON.stringify(new URL(`../../dist/sandbox/${file}`, import.meta.url));
afterAll(() => sandbox.close());

function routing(expressions: string[], params: Params = {}): Routing {
  const rules = expressions.map((expr, index) => ({
    id: `r${index}`,
    expr,
    action: { drop: true as const },
  }));
  return { params, rules, default_action: { quarantine: true } };
}

const fault = (rule: string, cause: string) => ({ fault: { rule, cause, message: expect.any(String) } });
const LOOP = "until(false; .)";

describe("matching", () => {
  test.each([
    ["true", "r0"],
    ["0", "r0"],
    ['""', "r0"],
    ["-1", "r0"],
    ["false", "r1"],
    ["null", "r1"],
    ["empty", "r1"],
    ["false, true", "r1"],
    ['true, error("never reached")', "r0"],
    ["repeat(true)", "r0"],
    ["false # a comment", "r1"],
    ["false # continued \\", "r1"],
    ["def rule(a; b): true; false", "r1"],
    ["[1] as [$a] ?// $a | $a != 1", "r1"],
    [".label | IN($params.labels[])", "r0"],
  ])("the first output of `%s` decides", async (expression, matched) => {
    expect(await evaluate(routing([expression, "true"], { labels: ["a"] }), { label: "a" })).toEqual({
      matched,
    });
  });

  test("no rule, or no match, leaves it to the default", async () => {
    expect(await evaluate(routing([]), {})).toEqual({ matched: null });
    expect(await evaluate(routing(["false"]), {})).toEqual({ matched: null });
  });

  test("256 long rules keep their order, and a 257th faults", async () => {
    const rules = routing(Array.from({ length: 257 }, (_, n) => `.n <= ${n} # ${"x".repeat(4000)}`));
    expect(await Promise.all([0, 131, 255, 256].map((n) => evaluate(rules, { n })))).toEqual([
      { matched: "r0" },
      { matched: "r131" },
      { matched: "r255" },
      fault("r256", "budget"),
    ]);
  });

  test("odd text in one payload shifts nothing onto its neighbours", async () => {
    const texts = ["\ud800", "\\ud800", '\n"}\n{"n":0}', "\0", "😀"];
    const rules = routing(texts.map((_, n) => `.n == ${n} and (.text | length) == .length`));
    const envelopes = texts.map((text, n) => ({ n, text, length: Array.from(text).length }));
    expect(await Promise.all(envelopes.map((envelope) => evaluate(rules, envelope)))).toEqual(
      texts.map((_, n) => ({ matched: `r${n}` })),
    );
  });

  test("deliveries that follow one another get the answers of their own rules and params", async () => {
    const sets = [0, 1].map((n) => routing([".n == $params.n"], { n })).concat(routing([".n == 2"]));
    for (let turn = 0; turn < 400; turn++) {
      const set = Math.floor(turn / 25) % 3;
      const n = turn % 3;
      expect(await evaluate(sets[set]!, { n })).toEqual({ matched: n === set ? "r0" : null });
    }
  });

  test("a 25 MB payload is decided, even by a rule that reads all of it", async () => {
    const payload = Array.from({ length: 25_000 }, () => ({ text: "x".repeat(1000) }));
    expect(await evaluate(routing([".payload | length == 25000"]), { payload })).toEqual({ matched: "r0" });
  });
});

describe("faults", () => {
  test.each([
    ['error("no")', "error"],
    ['error("")', "error"],
    ["error(null)", "error"],
    ["error({__jq: 0})", "error"],
    ["error({__jq: 1})", "error"],
    ['.n + "a"', "error"],
    [LOOP, "timeout"],
    ['"x" * (.n * 1e9)', "budget"],
    ["reduce range(20000) as $i (1; [.]) | tojson", "budget"],
    ["now", "compile"],
    ["false) , (true", "compile"],
    ["$decided", "compile"],
    ["break $decided", "compile"],
  ])("`%s` faults its own delivery only, and no later rule runs", async (expression, cause) => {
    const rules = routing([".n == 0", expression, "true"]);
    expect(await Promise.all([0, 1, 0].map((n) => evaluate(rules, { n })))).toEqual([
      { matched: "r0" },
      fault("r1", cause),
      { matched: "r0" },
    ]);
  });

  test.each([
    [LOOP, "timeout"],
    ['"x" * (.n * 1e9)', "budget"],
  ])("`%s` is also stopped on a delivery that follows another", async (expression, cause) => {
    const rules = routing([".n == 0", expression]);
    for (const n of [0, 1, 0])
      expect(await evaluate(rules, { n })).toEqual(n ? fault("r1", cause) : { matched: "r0" });
  });

  test("a payload nested too deeply faults alone", async () => {
    const deep = JSON.parse("[".repeat(20_000) + "]".repeat(20_000));
    const rules = routing([".a"]);
    expect(await Promise.all([1, deep, null].map((a) => evaluate(rules, { a })))).toEqual([
      { matched: "r0" },
      fault("r0", "budget"),
      { matched: null },
    ]);
  });

  test("the time limit is for a delivery, however the rules share it", async () => {
    const slow = `last(range(300000)) < 0 # ${"x".repeat(4000)}`;
    expect(await evaluate(routing(Array(100).fill(slow)), {})).toMatchObject({ fault: { cause: "timeout" } });
  });

  test("each delivery of a batch gets the outcome that it would get alone", async () => {
    const rule = (n: number) =>
      `.[${JSON.stringify(String(n))}] | if . == "error" then error elif . == "budget" then . * 1e8 else . end`;
    const rules = routing([0, 1, 2].map(rule));
    const steps = fc.array(fc.constantFrom<unknown>(false, false, null, true, "error", "budget"), {
      maxLength: 3,
    });
    const property = fc.asyncProperty(fc.array(steps), async (deliveries) => {
      const expected = deliveries.map((delivery) => {
        const index = delivery.findIndex(Boolean);
        const step = delivery[index];
        return typeof step === "string" ? fault(`r${index}`, step) : { matched: step ? `r${index}` : null };
      });
      const envelopes = deliveries.map((delivery) => Object.fromEntries(delivery.entries()));
      expect(await Promise.all(envelopes.map((envelope) => evaluate(rules, envelope)))).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

describe("vetting", () => {
  test.each([
    ["env.HOME", "`env` is refused"],
    ["$ENV.HOME", "`$ENV` is refused"],
    ["{$ENV}", "`$ENV` is refused"],
    ["$ARGS", "`$ARGS` is refused"],
    ["$__prog_args", "`$__prog_args` is refused"],
    ["[inputs]", "`inputs` is refused"],
    ['"a \\("b \\(input)")"', "`input` is refused"],
    ["{a: now}", "`now` is refused"],
    ["{(now | tostring): 1}", "`now` is refused"],
    ["def f: halt; f", "`halt` is refused"],
    ["halt_error(1)", "`halt_error` is refused"],
    ['debug("x")', "`debug` is refused"],
    ["1 # x\n| stderr", "`stderr` is refused"],
    ['import "a" as a; 1', "`import` is refused"],
    ['include "a"; 1', "`include` is refused"],
    ["", "does not compile"],
    ["def f: 1;", "does not compile"],
    ['.a == "é" and\u00a0.b', "a no-break or wide space"],
    [".a == “bug”", "the character “ (U+201C)"],
    ["# it's\n.a == 'bug'", "the character ' (U+0027)"],
    ["nope(1)", "nope/1 is not defined"],
    ["true\0) | now", "NUL"],
    [`"${"é".repeat(2048)}"`, "longer than 4096 bytes"],
    ['"x" * 1e9', "too much time or memory"],
  ])("refuses case %#, and says why", async (expression, why) => {
    expect(await sandbox.vet(["true", expression])).toEqual([null, expect.stringContaining(why)]);
  });

  test.each([
    '"now $ENV" | length == 8',
    '"\\now" | length == 3',
    "true # now",
    ".env.input == 1",
    '{now: 1, env} | keys == ["env", "now"]',
    "1 as $now | $now",
    "def input: true; input",
  ])("accepts the mention in `%s`, and runs it as written", async (expression) => {
    expect(await sandbox.vet([expression])).toEqual([null]);
    expect(await evaluate(routing([expression]), { env: { input: 1 } })).toEqual({ matched: "r0" });
  });
});

describe("sharing and recovery", () => {
  test("runaway rules hold up neither another tenant nor the same tenant's other rules", async () => {
    const own = createSandbox();
    const [loop, good] = [routing([LOOP]), routing(["true"])];
    let timeouts = 0;
    const runaways = ["b", "c"].flatMap((tenant) =>
      Array.from({ length: 100 }, () =>
        own
          .evaluator(tenant)(loop, {})
          .then(() => timeouts++),
      ),
    );
    const settled = Promise.allSettled(runaways);
    await Promise.race(runaways);
    const answers = await Promise.all(["a", "b"].map((tenant) => own.evaluator(tenant)(good, {})));
    expect(answers).toEqual([{ matched: "r0" }, { matched: "r0" }]);
    expect(timeouts).toBeLessThan(20);
    await own.close();
    expect((await settled).at(-1)).toEqual({ status: "rejected", reason: expect.any(Failure) });
  });

  test("a worker that cannot start rejects; one that dies is replaced", async () => {
    const folder = mkdtempSync(join(tmpdir(), "airlock-"));
    const worker = join(folder, "worker.mjs");
    const own = createSandbox({ worker });
    const rules = routing(["true"]);
    expect(await own.ready()).toBe(false);
    await expect(own.vet(["true"])).rejects.toThrow(Failure);
    writeFileSync(worker, "process.exit(1)");
    await expect(own.evaluator("acme")(rules, {})).rejects.toThrow(Failure);
    writeFileSync(worker, `import ${built("worker.js")}`);
    expect(await own.evaluator("acme")(rules, {})).toEqual({ matched: "r0" });
    expect(await own.ready()).toBe(true);
    await own.close();
    expect(await own.ready()).toBe(false);
    rmSync(folder, { recursive: true });
  });

  const script = (body: string) => [
    "--input-type=module",
    "--eval",
    `import { createSandbox } from ${built("sandbox.js")}; const sandbox = createSandbox(); ${body}`,
  ];

  test("a process waits for its answer, and then ends without closing the sandbox", () => {
    expect(execFileSync(process.execPath, script("console.log(await sandbox.ready())")).toString()).toBe(
      "true\n",
    );
  });

  test("a pause while jq waits for the next delivery loses no answer and repeats none", () => {
    const rules = JSON.stringify(routing([".n == 0", ".n == 1"]));
    const body = `import { spawn } from "node:child_process";
      const rules = ${rules}; const evaluate = sandbox.evaluator("acme");
      for (const n of [0, 1, 0]) {
        console.log((await evaluate(rules, { n })).matched);
        spawn("sh", ["-c", "sleep 0.6; kill -CONT " + process.pid]);
        process.kill(process.pid, "SIGSTOP");
      }`;
    expect(execFileSync(process.execPath, script(body)).toString()).toBe("r0\nr1\nr0\n");
  });

  test("time in which the process gets no processor is not counted", async () => {
    const rules = JSON.stringify(routing(["last(range(100000))"]));
    const child = spawn(
      process.execPath,
      script(`const rules = ${rules}; const evaluate = sandbox.evaluator("acme");
        await evaluate(rules, {}); console.error("started");
        const outcomes = await Promise.all(Array.from({ length: 20 }, () => evaluate(rules, {})));
        console.log(JSON.stringify(outcomes));`),
    );
    await new Promise((resolve) => child.stderr.once("data", () => setTimeout(resolve, 30)));
    child.kill("SIGSTOP");
    setTimeout(() => child.kill("SIGCONT"), 600);
    const output = (await child.stdout.toArray()).join("");
    expect(JSON.parse(output)).toEqual(Array.from({ length: 20 }, () => ({ matched: "r0" })));
  });
});
