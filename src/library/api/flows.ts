import type { Awaitable, Selected, Value } from './values.ts';

// Each of these only describes a graph. It is immutable, and does nothing until a pipeline runs it.

export interface Source {
  /** Reads its files or messages as records. */
  extract<Field>(format: Format<Field>): Records<Field>;
}

/** `Field` is the type of a field that has no cast. */
export interface Format<Field = NonNullable<Value>> {
  readonly name: string;
  /** For the compiler alone. */
  readonly field?: Field;
}

/** Rows on their way into a table. A pipeline has one or more. */
export interface Output {
  readonly table: string;
}

export interface IntoOptions {
  /** The columns to load. Unless stated, those of the `select` before it, or else all of the table's. */
  readonly columns?: readonly string[];
  /** SQL that follows a SELECT in a pipeline, such as `ON DUPLICATE KEY REPLACE VERSION BY updated_at`. */
  readonly clauses?: string;
}

interface Stages<Field> {
  /**
   * Makes rows from SQL expressions, in which `$name` and `$1` are fields. A cast at the end of one gives its
   * TypeScript type, and `NOT NULL` after that rejects a record that has no value.
   *
   * @example select({ id: '$id::BIGINT NOT NULL', price: '$price::DECIMAL(10,2)', name: '$user.name' })
   */
  select<const Columns extends Readonly<Record<string, string>>>(columns: Columns): Rows<Selected<Columns, Field>>;
  /** Keeps what meets a SQL condition. */
  where(condition: string): this;
  /** Loads a table, by the names of its columns. `table` is as in SQL: `events`, or `pg.public.events`. */
  into(table: string, options?: IntoOptions): Output;
}

/** A source's records, from which only the fields that are used are ever read. */
export interface Records<Field = NonNullable<Value>> extends Stages<Field> {}

export interface CallOptions {
  /** How many calls may be under way at once. Rows keep their order all the same. Unless stated, 1. */
  readonly concurrency?: number;
}

export interface BatchOptions extends CallOptions {
  /** The most rows in one call. Unless stated, 1000. */
  readonly size?: number;
}

/** What it throws rejects the record, unless that is an `Outage`. `signal` aborts when the run stops. */
export type Callback<Input, Result> = (input: Input, context: { readonly signal: AbortSignal }) => Awaitable<Result>;

type Many<Item> = Iterable<Item> | AsyncIterable<Item>;

export interface Rows<Row> extends Stages<NonNullable<Value>> {
  map<Next>(project: Callback<Row, Next>, options?: CallOptions): Rows<Next>;
  filter<Kept extends Row>(test: (row: Row) => row is Kept, options?: CallOptions): Rows<Kept>;
  filter(test: Callback<Row, unknown>, options?: CallOptions): Rows<Row>;
  /** The rows of one record are all loaded, or none is. */
  flatMap<Next>(expand: Callback<Row, Many<Next>>, options?: CallOptions): Rows<Next>;
  /** The function gives one result for each row, in order. If it throws, it is called on halves until the row is found. */
  mapBatch<Next>(project: Callback<Row[], readonly Next[]>, options?: BatchOptions): Rows<Next>;
  /** As `mapBatch`, with an answer for each row. */
  filterBatch(test: Callback<Row[], readonly unknown[]>, options?: BatchOptions): Rows<Row>;
  /** As `mapBatch`, with some rows for each row. */
  flatMapBatch<Next>(expand: Callback<Row[], readonly Many<Next>[]>, options?: BatchOptions): Rows<Next>;
}
