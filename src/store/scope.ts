import {
  type Compilable,
  type CompiledQuery,
  type DeleteQueryBuilder,
  type DeleteResult,
  type Insertable,
  type SelectQueryBuilder,
  sql,
  type UpdateQueryBuilder,
  type UpdateResult,
} from "kysely";
import type { Connection, Session } from "./engine.ts";
import type { Tables } from "./tables.ts";

export type Table = keyof Tables;
export type NewRow<T extends Table> = Omit<Insertable<Tables[T]>, "tenant">;

type Argument = string | number | null | string[];

const TENANT = sql.ref<string>("tenant");
/** For rows that are named by `seq`: SQLite would rather walk the tenant's whole index than look them up. */
export const BY_SEQ = sql<string>`tenant || ''`;

/** One tenant's rows. It is the only way to a table, so no query can forget whose data it touches. */
export class Scope {
  readonly tenant: string;
  readonly #connection: Connection;

  constructor(connection: Connection, tenant: string) {
    this.#connection = connection;
    this.tenant = tenant;
  }

  /**
   * A query on the path of every delivery or order, where building it would cost more than running it. `build` is
   * given stand-ins for the arguments, once, so it may only place them in the query or see that one is null.
   * A list must not be empty.
   */
  static prepare<A extends Argument[], R>(
    build: (scope: Scope, ...args: A) => Compilable<R>,
  ): (scope: Scope, ...args: A) => Promise<R[]> {
    const built = new Map<string, { query: CompiledQuery<R>; places: number[] }>();
    return async (scope, ...given) => {
      const { db, flavour } = scope.#connection;
      const args = given.map((each) => (Array.isArray(each) ? padded(each) : each));
      const shape = flavour + args.map((each) => (Array.isArray(each) ? each.length : each === null)).join();
      let known = built.get(shape);
      if (!known) {
        const [tenant, ...marks] = [scope.tenant, ...args].map(standIn) as [string, ...A];
        const query = build(new Scope(scope.#connection, tenant), ...(marks as A)).compile();
        const all = inOneList(tenant, marks);
        built.set(shape, (known = { query, places: query.parameters.map((each) => all.indexOf(each)) }));
      }
      const values = inOneList(scope.tenant, args);
      const { query, places } = known;
      const parameters = places.map((place, index) => (place < 0 ? query.parameters[index] : values[place]));
      return (await db.executeQuery<R>({ ...query, parameters })).rows;
    };
  }

  // The casts name what Kysely's own types cannot work out for a table that is a type parameter.

  select<T extends Table>(table: T) {
    const query = this.#connection.db.selectFrom(table) as unknown as SelectQueryBuilder<Tables, T, object>;
    return query.where(TENANT, "=", this.tenant);
  }

  update<T extends Table>(table: T, tenant: typeof BY_SEQ = TENANT) {
    const query = this.#connection.db.updateTable(table) as unknown as UpdateQueryBuilder<
      Tables,
      T,
      T,
      UpdateResult
    >;
    return query.where(tenant, "=", this.tenant);
  }

  delete<T extends Table>(table: T, tenant: typeof BY_SEQ = TENANT) {
    const query = this.#connection.db.deleteFrom(table) as unknown as DeleteQueryBuilder<
      Tables,
      T,
      DeleteResult
    >;
    return query.where(tenant, "=", this.tenant);
  }
}

/** A scope inside a transaction. All that it writes happens at one time, `now`. */
export class Transaction extends Scope {
  /** The queues that were given work, to be woken once it is committed. */
  readonly woken = new Map<string, number>();
  readonly now: number;
  readonly #session: Session;

  constructor(session: Session, tenant: string, now: number) {
    super(session, tenant);
    this.#session = session;
    this.now = now;
  }

  /** All rows have the keys of the first. */
  async insert<T extends Table>(table: T, rows: NewRow<T>[], clause = ""): Promise<void> {
    if (!rows[0]) return;
    const keys = Object.keys(rows[0]) as (keyof NewRow<T> & string)[];
    const values = rows.map((row) => [this.tenant, ...keys.map((key) => row[key])]);
    await this.#session.insert(`insert into ${table} (tenant, ${keys.join()})`, values, clause);
  }
}

/** Arithmetic on a symbol throws, and so does putting it in a string. */
function standIn(argument: Argument): unknown {
  return Array.isArray(argument) ? argument.map(standIn) : argument === null ? null : Symbol();
}

function inOneList(tenant: unknown, args: Argument[]): unknown[] {
  return [tenant].concat(...args);
}

/** With its last value repeated up to a power of two, so that lists of all lengths need few statements. */
function padded(list: string[]): string[] {
  const all = [...list];
  while (all.length & (all.length - 1)) all.push(all.at(-1) ?? "");
  return all;
}

export const SKIP_KNOWN = "on conflict do nothing";

/** The clause that makes a row replace these columns of the one with its key. */
export function replacing(key: string[], columns: string[]): string {
  const updates = columns.map((column) => `${column} = excluded.${column}`);
  return `on conflict (${["tenant", ...key].join()}) do update set ${updates.join()}`;
}
