import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";

/** A server on loopback, such as postgres://airlock@127.0.0.1:5432/postgres. With it, every test runs on PostgreSQL. */
export const POSTGRES = process.env.AIRLOCK_TEST_POSTGRES;

/** An empty database, or a backup of one that nobody has open. */
export async function createDatabase(postgres = POSTGRES, copyOf?: string) {
  if (!postgres) {
    const folder = mkdtempSync(join(process.env.AIRLOCK_TEST_DATABASES ?? tmpdir(), "airlock-"));
    if (copyOf) await runSql(copyOf, `vacuum into '${join(folder, "airlock.db")}'`);
    return {
      url: `sqlite:${join(folder, "airlock.db")}`,
      drop: async () => rmSync(folder, { recursive: true }),
    };
  }
  const name = `airlock_${randomUUID().replaceAll("-", "")}`;
  await runSql(
    postgres,
    `create database ${name} template ${copyOf ? new URL(copyOf).pathname.slice(1) : "template0"}`,
  );
  const url = Object.assign(new URL(postgres), { pathname: `/${name}` }).href;
  return { url, drop: () => runSql(postgres, `drop database ${name} with (force)`) };
}

/** Runs one statement beside the server, on either kind of database. */
export async function runSql(url: string, statement: string): Promise<any[]> {
  if (url.startsWith("sqlite:")) {
    const { default: Database } = await import("better-sqlite3");
    const file = new Database(url.slice("sqlite:".length));
    try {
      const prepared = file.prepare(statement);
      return prepared.reader ? prepared.all() : (prepared.run(), []);
    } finally {
      file.close();
    }
  }
  const client = new pg.Client(url);
  await client.connect();
  return client
    .query(statement)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}
