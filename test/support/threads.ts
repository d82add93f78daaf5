// The real sandbox and text pool, started once in a process. Their threads take longer to start than most
// tests take to run, they keep nothing but the results of pure functions, and they keep no process alive.
import { createSandbox } from "../../src/sandbox/sandbox.ts";
import { createTextPool } from "../../src/sandbox/text-pool.ts";

const stayOpen = async () => {};
export const sandbox = { ...createSandbox(), close: stayOpen };
const texts = { ...createTextPool(), close: stayOpen };

export const SHARED_THREADS = { createSandbox: () => sandbox, createTextPool: () => texts };
