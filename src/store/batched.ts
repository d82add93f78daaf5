import { setImmediate as nextTurn } from "node:timers/promises";

interface Waiter<T, R> {
  input: T;
  resolve: (result: R) => void;
  reject: (reason: unknown) => void;
}

/**
 * Calls that arrive together, or while a run is under way, share the next run. That starts when this one ends,
 * or when it calls `makeWay`.
 */
export function batched<T, R>(
  most: number,
  run: (inputs: T[], makeWay: () => void) => Promise<PromiseSettledResult<R>[]>,
): (input: T) => Promise<R> {
  const waiting: Waiter<T, R>[] = [];
  let running = false;

  async function drain(): Promise<void> {
    running = true;
    while (waiting.length > 0) {
      await nextTurn();
      await new Promise<void>((makeWay) => void answer(waiting.splice(0, most), makeWay).then(makeWay));
    }
    running = false;
  }

  async function answer(batch: Waiter<T, R>[], makeWay: () => void): Promise<void> {
    try {
      const inputs = batch.map(({ input }) => input);
      const results = await run(inputs, makeWay);
      for (const [index, { resolve, reject }] of batch.entries()) {
        const result = results[index];
        if (result?.status === "fulfilled") resolve(result.value);
        else reject(result?.reason);
      }
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  return (input) =>
    new Promise((resolve, reject) => {
      waiting.push({ input, resolve, reject });
      if (!running) void drain();
    });
}
