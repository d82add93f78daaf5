import {
  type DeleteQueryBuilder,
  type DeleteResult,
  type Insertable,
  type Kysely,
  type SelectQueryBuilder,
  sql,
  type UpdateQueryBuilder,
  type UpdateResult,
} from "kysely";
import type { Tables } from "./tables.ts";

export type Table = keyof Tables;
export type NewRow<T extends Table> = Omit<Insertable<Tables[T]>, "tenant">;

const TENANT = sql.ref<string>("tenant");

/** One tenant's rows. It is the only way to a table, so no query can forget whose data it touches. */
export class Scope {
  readonly tenant: string;
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>, tenant: string) {
    this.#db = db;
    this.tenant = tenant;
  }

  // The casts name what Kysely's own types cannot work out for a table that is a type parameter.

  select<T extends Table>(table: T) {
    const query = this.#db.selectFrom(table) as unknown as SelectQueryBuilder<Tables, T, object>;
    return query.where(TENANT, "=", this.tenant);
  }

  update<T extends Table>(table: T) {
    const query = this.#db.updateTable(table) as unknown as UpdateQueryBuilder<Tables, T, T, UpdateResult>;
    return query.where(TENANT, "=", this.tenant);
  }

  delete<T extends Table>(table: T) {
    const query = this.#db.deleteFrom(table) as unknown as DeleteQueryBuilder<Tables, T, DeleteResult>;
    return query.where(TENANT, "=", this.tenant);
  }

  insert<T extends Table>(table: T, rows: NewRow<T>[]) {
    const values = rows.map((row) => ({ tenant: this.tenant, ...row }) as unknown as Insertable<Tables[T]>);
    return this.#db.insertInto(table).values(values);
  }
}

/** A scope inside a transaction. */
export class Transaction extends Scope {
  /** The queues that were given work, to be woken once it is committed. */
  readonly woken = new Map<string, number>();
}
