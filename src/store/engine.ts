import type { Kysely } from "kysely";
import type { Tables } from "./tables.ts";

export type Flavour = "sqlite" | "postgres";

export interface Connection {
  db: Kysely<Tables>;
  flavour: Flavour;
}

/** An open transaction. */
export interface Session extends Connection {
  /** Runs `start VALUES (…) end` for these rows. A query builder spends more time on a row than the database does. */
  insert: (start: string, rows: unknown[][], end: string) => Promise<void>;
}

/** What the store needs of a database. All that differs between SQLite and PostgreSQL is behind this. */
export interface Engine {
  reader: Connection;
  /** One at a time. Other processes' transactions for these tenants wait until it ends. */
  transact: <R>(tenants: string[], run: (session: Session) => Promise<R>) => Promise<R>;
  /** Throws if no write can succeed until a restart. */
  assertSound?: () => void;
  migrate: () => Promise<void>;
  close: () => Promise<void>;
}
