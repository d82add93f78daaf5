import { describeError, Failure } from "../gate/errors.ts";
import type { Engine } from "./engine.ts";

/** The database that DATABASE_URL names, in the latest format. */
export async function openDatabase(url: string): Promise<Engine> {
  const path = /^sqlite:([^:].*)/.exec(url)?.[1];
  if (!path && !/^postgres(ql)?:\/\//.test(url)) {
    throw new Failure("DATABASE_URL must be sqlite:PATH, with the path of a file, or postgres://…");
  }
  let engine: Engine | undefined;
  try {
    engine = path
      ? (await import("./sqlite.ts")).sqlite(path)
      : (await import("./postgres.ts")).postgres(url);
    await engine.migrate();
    return engine;
  } catch (error) {
    await engine?.close().catch(() => {});
    throw new Failure(`cannot open the database that DATABASE_URL names: ${describeError(error)}`);
  }
}
