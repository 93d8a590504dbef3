import { resolve } from 'node:path';
import type { Connection, QueryResult } from '../../connectors/duckdb/connection.ts';
import {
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
import { quoteText } from '../core/sql-text.ts';
import { referencesIn } from '../sql/references.ts';
import { suggestKeyword } from '../sql/script.ts';
import type { Creation, StatementOfKind } from '../sql/statement.ts';
import type { Translated } from '../sql/warehouse-statement.ts';
import type { Script } from './protocol.ts';
import { SessionNames } from './session-names.ts';

type Statement = StatementOfKind<'warehouse'> & Translated;

/** One user's connection to the warehouse, for the SQL that is DuckDB's own. */
export class WarehouseSession {
  transaction: 'open' | 'aborted' | undefined;
  readonly connection: Connection;
  readonly names: SessionNames;
  private readonly warehouse: Warehouse;
  private directory: string | undefined;

  constructor(warehouse: Warehouse, connection: Connection) {
    this.warehouse = warehouse;
    this.connection = connection;
    this.names = new SessionNames(warehouse.databases, connection);
  }

  async execute(statement: Statement, script: Script): Promise<QueryResult | undefined> {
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
      const result = await (effect === 'query' || effect === 'write' ? run() : this.warehouse.changes.during(run));
      // DuckDB would report success.
      if (effect === 'commit' && transaction === 'aborted')
        throw new PenstockError('The transaction was rolled back, because a statement in it failed.');
      if (effect === 'begin') this.transaction = 'open';
      return result;
    } catch (error) {
      if (!(error instanceof DuckDbFailure)) throw error;
      if (this.transaction) this.transaction = 'aborted';
      throw placed(error, statement);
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

  cancel(): void {
    this.connection.raw.interrupt();
  }

  close(): void {
    this.connection.close();
  }

  private async run(statement: Statement, script: Script): Promise<QueryResult | undefined> {
    const { connection, names } = this;
    const { text, effect, creation, comment, file } = statement;
    if (file && !/^(:memory:|\w+:\/\/|$)/.test(file.path)) {
      const path = quoteText(resolve(script.directory, file.path));
      return connection.query(await names.rewrite(text.slice(0, file.start) + path + text.slice(file.end)));
    }
    if (creation) return void (await this.create(creation, statement, script.repeatable === true));
    const altered = effect === 'other' ? referencesIn(text).find(({ role }) => role === 'alter') : undefined;
    if (altered) return void (await this.atomically(() => this.alter(altered.parts, statement)));
    const commented = comment && (await this.findTable(comment.table));
    if (comment && commented && (await keepComment(connection, commented, comment))) return undefined;
    return connection.query(await names.rewrite(text));
  }

  private async alter(name: readonly string[], statement: Statement): Promise<void> {
    const before = await this.findTable(name);
    await this.connection.run(await this.names.rewrite(statement.text));
    const after = await this.findTable(name);
    if (before && after) await recordDroppedColumns(this.connection, before, after);
    await this.keepLengths(statement);
  }

  private async keepLengths({ lengths }: Statement): Promise<void> {
    const table = lengths?.columns.length ? await this.findTable(lengths.table) : undefined;
    if (lengths && table) await keepLengths(this.connection, table, lengths.columns);
  }

  /** Creates an object and records its definition, by which a repeated script knows it again. */
  private async create(creation: Creation, statement: Statement, repeatable: boolean): Promise<void> {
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
      if (
        isRecorded ||
        (await this.warehouse.borrow((other) => isSameTable(other, table, columns, lengths?.columns ?? [])))
      )
        return;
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
function placed({ message, position }: DuckDbFailure, { text, at, creation, file, locate }: Statement): StatementError {
  const before = Buffer.from(text).toString('utf8', 0, file || position === undefined ? 0 : position);
  const lines = before.split('\n');
  const column = (lines.length === 1 ? at.column : 1) + lines[lines.length - 1].length;
  const location: Location = locate?.(before.length) ?? { line: at.line + lines.length - 1, column };
  const word = creation ? undefined : /^syntax error at or near "(\w+)"/.exec(message)?.[1];
  const hint = word ? suggestKeyword(word) : '';
  return new StatementError(message.replaceAll('\n', ' ') + (hint && `.${hint}`), location);
}
