import { resolve } from 'node:path';
import type { Connection, QueryResult, Shape } from '../../connectors/duckdb/connection.ts';
import {
  alteredLengths,
  isSameTable,
  keepComment,
  keepLengths,
  recordDefinition,
  recordedDefinition,
} from '../../connectors/duckdb/definitions.ts';
import { recordDroppedColumns } from '../../connectors/duckdb/dropped-columns.ts';
import { DuckDbFailure } from '../../connectors/duckdb/failures.ts';
import { isLoaded } from '../../connectors/duckdb/registrations.ts';
import { DEFAULT_SCHEMA } from '../../connectors/duckdb/schema.ts';
import { findTable, type StoredTable } from '../../connectors/duckdb/tables.ts';
import type { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { type Location, PenstockError, StatementError } from '../core/errors.ts';
import type { IntoBlock } from '../core/expression.ts';
import type { Json } from '../core/json.ts';
import { quoteText } from '../core/sql-text.ts';
import { referencesIn } from '../sql/references.ts';
import { suggestKeyword } from '../sql/script.ts';
import type { Creation, StatementOfKind } from '../sql/statement.ts';
import type { Translated } from '../sql/warehouse-statement.ts';
import type { Script } from './protocol.ts';
import { SessionNames } from './session-names.ts';
import type { Slots } from './slots.ts';

export type ForWarehouse = StatementOfKind<'warehouse'> & Translated;

const INTERRUPT_EVERY_MS = 20;

/** One user's connection to the warehouse, for the SQL that is DuckDB's own. */
export class WarehouseSession {
  transaction: 'open' | 'aborted' | undefined;
  /** That of the statement under way. */
  signal = new AbortController().signal;
  /** A query's rows are made as they are read, and not all before. */
  streams = false;
  /** Sees a query as DuckDB is about to be given it, and throws to refuse it. */
  check: ((sql: string) => Promise<void>) | undefined;
  /** While this is set, a query or write is only bound, and its shape goes here. */
  onlyDescribe: ((shape: Shape) => void) | undefined;
  readonly connection: Connection;
  readonly names: SessionNames;
  private readonly warehouse: Warehouse;
  private readonly slots: Slots;
  private directory: string | undefined;

  constructor(warehouse: Warehouse, connection: Connection, slots: Slots) {
    this.warehouse = warehouse;
    this.slots = slots;
    this.connection = connection;
    this.names = new SessionNames(warehouse.databases, connection);
  }

  async execute(statement: ForWarehouse, script: Script): Promise<QueryResult | undefined> {
    const { effect, withOwnTypes } = statement;
    const { transaction } = this;
    if (withOwnTypes && transaction !== 'aborted') {
      const types = await this.connection.rows<[string]>('SELECT type_name FROM duckdb_types() WHERE NOT internal');
      if (types.length > 0)
        return this.execute({ ...statement, ...withOwnTypes(types.flat()), withOwnTypes: undefined }, script);
    }
    if (script.directory !== this.directory && transaction !== 'aborted') {
      await this.connection.run(`SET SESSION file_search_path = ${quoteText(script.directory)}`);
      this.directory = script.directory;
    }
    if (effect === 'commit' || effect === 'rollback') this.transaction = undefined;
    try {
      const run = (): Promise<QueryResult | undefined> => this.run(statement, script);
      const result = await this.working(() =>
        effect === 'query' || effect === 'write' ? run() : this.warehouse.changes.during(run),
      );
      // DuckDB would report success.
      if (effect === 'commit' && transaction === 'aborted')
        throw new PenstockError('The transaction was rolled back, because a statement in it failed.');
      if (effect === 'begin') this.transaction = 'open';
      return result && this.streams ? { ...result, chunks: this.fetching(result, statement) } : result;
    } catch (error) {
      throw this.failed(error, statement);
    } finally {
      this.names.mayHaveMoved ||= effect === 'other' && !statement.creation;
    }
  }

  /** The database of pipelines and tables whose names do not state one. */
  currentDatabase(): Promise<string> {
    return this.names.currentDatabase();
  }

  /** A pipeline outlives its session, so it does not follow `USE schema`. A bare table name must then not seem to. */
  async checkDefaultSchema(blocks: readonly IntoBlock[]): Promise<void> {
    const bare = blocks.find(({ table }) => table.length === 1);
    if (!bare || (await this.names.resolve(bare.table))?.schema === DEFAULT_SCHEMA) return;
    throw new StatementError(
      `The current schema is not ${DEFAULT_SCHEMA}, so name this table with its schema.`,
      bare.at,
    );
  }

  /** Undefined also for a table of an ATTACHed database. */
  async findTable(name: readonly string[]): Promise<StoredTable | undefined> {
    const resolved = await this.names.resolve(name);
    return resolved && findTable(this.connection, resolved);
  }

  atomically(work: () => Promise<void>): Promise<void> {
    return this.transaction ? work() : this.connection.transaction(work);
  }

  query(sql: string): Promise<QueryResult> {
    return this.connection.query(sql);
  }

  /** Leaves an open transaction fit only to be rolled back, as a failure inside DuckDB does. */
  async abortTransaction(): Promise<void> {
    if (this.transaction !== 'open') return;
    this.transaction = 'aborted';
    await this.connection.run(`SELECT system.main.error('')`).catch(() => {});
  }

  cancel(): void {
    this.connection.raw.interrupt();
  }

  close(): void {
    this.connection.close();
  }

  /** Work in DuckDB takes one of Node's few threads, which the pipelines' commits need too. */
  private working<Result>(work: () => Promise<Result>): Promise<Result> {
    const { signal } = this;
    return this.slots.use(async () => {
      // DuckDB forgets an interrupt that comes before the query has begun.
      let timer: NodeJS.Timeout | undefined;
      const insist = (): void => {
        timer = setInterval(() => this.cancel(), INTERRUPT_EVERY_MS);
      };
      signal.addEventListener('abort', insist);
      try {
        signal.throwIfAborted();
        return await work();
      } finally {
        signal.removeEventListener('abort', insist);
        clearInterval(timer);
      }
    }, signal);
  }

  /** A slow reader holds no slot between chunks. */
  private async *fetching({ chunks }: QueryResult, statement: ForWarehouse): AsyncIterable<Json[][]> {
    const iterator = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
    try {
      for (;;) {
        const { done, value } = await this.working(async () => iterator.next());
        if (done) return;
        yield value;
      }
    } catch (error) {
      throw this.failed(error, statement);
    } finally {
      // Closing waits on this thread for the query's tasks, and DuckDB may have forgotten an early interrupt.
      if (this.signal.aborted) this.cancel();
      await iterator.return?.();
    }
  }

  private failed(error: unknown, statement: ForWarehouse): unknown {
    if (!(error instanceof DuckDbFailure)) return error;
    if (this.transaction) this.transaction = 'aborted';
    return placed(error, statement);
  }

  private async run(statement: ForWarehouse, script: Script): Promise<QueryResult | undefined> {
    const { connection, names } = this;
    const { text, effect, creation, comment, file } = statement;
    if (this.onlyDescribe) return void this.onlyDescribe(await connection.shapeOf(await this.checked(statement)));
    if (file && !/^(:memory:|\w+:\/\/|$)/.test(file.path)) {
      const path = quoteText(resolve(script.directory, file.path));
      return connection.query(await names.rewrite(text.slice(0, file.start) + path + text.slice(file.end)));
    }
    // CREATE TABLE … AS would keep for good what it saw of a commit.
    if (creation)
      return void (await this.warehouse.reading(() => this.create(creation, statement, script.repeatable === true)));
    const altered = effect === 'other' ? referencesIn(text).find(({ role }) => role === 'alter') : undefined;
    if (altered) return void (await this.atomically(() => this.alter(altered.parts, statement)));
    const commented = comment && (await this.findTable(comment.table));
    if (comment && commented && (await keepComment(connection, commented, comment))) return undefined;
    return connection.query(await this.checked(statement), script.parameters, this.streams && effect === 'query');
  }

  private async checked({ text, effect }: ForWarehouse): Promise<string> {
    const sql = await this.names.rewrite(text);
    if (effect === 'query') await this.check?.(sql);
    return sql;
  }

  private async alter(name: readonly string[], statement: ForWarehouse): Promise<void> {
    const before = await this.findTable(name);
    await this.connection.run(await this.names.rewrite(statement.text));
    const after = await this.findTable(name);
    if (!before || !after) return;
    await recordDroppedColumns(this.connection, before, after);
    await keepLengths(this.connection, after, alteredLengths(before, after, statement.lengths?.columns ?? []));
  }

  private async keepLengths({ lengths }: ForWarehouse): Promise<void> {
    const table = lengths?.columns.length ? await this.findTable(lengths.table) : undefined;
    if (lengths && table) await keepLengths(this.connection, table, lengths.columns);
  }

  /** Creates an object and records its definition, by which a repeated script knows it again. */
  private async create(creation: Creation, statement: ForWarehouse, repeatable: boolean): Promise<void> {
    const { connection, names } = this;
    const { type, definition, orReplace, columns } = creation;
    const { lengths } = statement;
    const text = await names.rewrite(statement.text);
    const name = await (type === 'INDEX' ? names.resolveIndex(creation.name, text) : names.resolve(creation.name));
    if (!name) return void (await connection.run(text));
    const table = type === 'TABLE' ? await findTable(connection, name) : undefined;
    if (table && creation.ifNotExists) return;
    const isRecorded =
      repeatable &&
      (type !== 'TABLE' || table) &&
      (await recordedDefinition(connection, { type, ...name })) === definition;
    // OR REPLACE must not empty a table that a pipeline loads, each time that the script is run.
    if (table && columns && repeatable && (!orReplace || (await isLoaded(connection, table)))) {
      if (isRecorded) return;
      const isSame = await this.warehouse
        .within(table.database)
        .borrow((other) => isSameTable(other, table, columns, lengths?.columns ?? []));
      if (isSame) return void (await this.keepLengths(statement));
    }
    if (isRecorded && !orReplace) return void (await connection.run(await names.rewrite(creation.ifAbsent)));

    await this.atomically(async () => {
      await connection.run(text);
      await recordDefinition(connection, { type, ...name }, definition);
      await this.keepLengths(statement);
    }).catch((error: unknown) => {
      if (!repeatable || !(error instanceof DuckDbFailure) || !/already exists/.test(error.message)) throw error;
      const advice =
        type === 'TABLE'
          ? 'Change it with ALTER TABLE, or empty it with CREATE OR REPLACE TABLE.'
          : `Use CREATE OR REPLACE ${type}.`;
      throw new DuckDbFailure('fatal', `${creation.name.join('.')} exists with another definition. ${advice}`);
    });
  }
}

/** Puts DuckDB's error at its line and column in the script. */
function placed(
  { message, position }: DuckDbFailure,
  { text, at, creation, file, locate }: ForWarehouse,
): StatementError {
  const before = Buffer.from(text).toString('utf8', 0, file || position === undefined ? 0 : position);
  const lines = before.split('\n');
  const column = (lines.length === 1 ? at.column : 1) + lines[lines.length - 1].length;
  const location: Location = locate?.(before.length) ?? { line: at.line + lines.length - 1, column };
  const word = creation ? undefined : /^syntax error at or near "(\w+)"/.exec(message)?.[1];
  const hint = word ? suggestKeyword(word) : '';
  return new StatementError(message.replaceAll('\n', ' ') + (hint && `.${hint}`), location);
}
