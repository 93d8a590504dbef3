import { resolve } from 'node:path';
import type { Connection, QueryResult } from '../../connectors/duckdb/connection.ts';
import {
  isSameTable,
  keepComment,
  keepLengths,
  recordDefinition,
  recordedDefinition,
  resolveName,
} from '../../connectors/duckdb/definitions.ts';
import { DuckDbFailure } from '../../connectors/duckdb/failures.ts';
import { markIn } from '../../connectors/duckdb/marks.ts';
import { DEFAULT_SCHEMA } from '../../connectors/duckdb/schema.ts';
import { findTable } from '../../connectors/duckdb/tables.ts';
import type { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { type Location, PenstockError, StatementError } from '../core/errors.ts';
import type { IntoBlock } from '../core/expression.ts';
import { quoteText } from '../core/sql-text.ts';
import { suggestKeyword } from '../sql/script.ts';
import type { Creation, StatementOfKind } from '../sql/statement.ts';
import type { Script } from './protocol.ts';

type Statement = StatementOfKind<'warehouse'>;

/** One user's connection to the warehouse, for the SQL that is DuckDB's own. */
export class WarehouseSession {
  transaction: 'open' | 'aborted' | undefined;
  private readonly warehouse: Warehouse;
  private readonly connection: Connection;
  private directory: string | undefined;
  private mayHaveMoved = false;

  constructor(warehouse: Warehouse, connection: Connection) {
    this.warehouse = warehouse;
    this.connection = connection;
  }

  async execute(statement: Statement, script: Script): Promise<QueryResult | undefined> {
    const { effect } = statement;
    const { transaction } = this;
    if (script.directory !== this.directory && transaction !== 'aborted') {
      await this.connection.run(`SET SESSION file_search_path = ${quoteText(script.directory)}`);
      this.directory = script.directory;
    }
    this.mayHaveMoved ||= effect === 'other' && !statement.creation;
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
    }
  }

  /** A pipeline outlives its session, so it does not follow USE. A bare table name must then not seem to. */
  async checkDefaultSchema(blocks: readonly IntoBlock[]): Promise<void> {
    const bare = blocks.find(({ table }) => table.length === 1);
    if (!bare || !this.mayHaveMoved || (await resolveName(this.connection, bare.table))?.[0] === DEFAULT_SCHEMA) return;
    throw new StatementError(
      `The current schema is not ${DEFAULT_SCHEMA}, so name this table with its schema.`,
      bare.at,
    );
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
    const { connection } = this;
    const { text, creation, lengths, comment, file } = statement;
    if (file && !/^(:memory:|\w+:\/\/|$)/.test(file.path)) {
      return connection.query(
        text.slice(0, file.start) + quoteText(resolve(script.directory, file.path)) + text.slice(file.end),
      );
    }
    if (creation) await this.create(creation, statement, script.repeatable === true);
    else if (lengths) await this.atomically(() => connection.run(text).then(() => keepLengths(connection, lengths)));
    else if (!comment || !(await keepComment(connection, comment))) return connection.query(text);
    return undefined;
  }

  /** Creates an object and records its definition, by which a repeated script knows it again. */
  private async create(creation: Creation, { text, lengths }: Statement, repeatable: boolean): Promise<void> {
    const { connection } = this;
    const { type, definition, orReplace, columns } = creation;
    const name = await resolveName(connection, creation.name);
    if (!name) return void (await connection.run(text));
    const table = type === 'TABLE' ? await findTable(connection, name) : undefined;
    if (table && creation.ifNotExists) return;
    const isRecorded =
      repeatable &&
      (type !== 'TABLE' || table) &&
      (await recordedDefinition(connection, { type, name })) === definition;
    // OR REPLACE must not empty a table that a pipeline loads, each time that the script is run.
    if (table && columns && repeatable && (!orReplace || markIn(table.comment))) {
      if (
        isRecorded ||
        (await this.warehouse.borrow((other) => isSameTable(other, table, columns, lengths?.columns ?? [])))
      )
        return;
    }
    if (isRecorded && !orReplace) return void (await connection.run(creation.ifAbsent));

    await this.atomically(async () => {
      await connection.run(text);
      await recordDefinition(connection, { type, name }, definition);
      if (lengths) await keepLengths(connection, lengths);
    }).catch((error: unknown) => {
      if (!repeatable || !(error instanceof DuckDbFailure) || !/already exists/.test(error.message)) throw error;
      const advice =
        type === 'TABLE'
          ? 'Change it with ALTER TABLE, or empty it with CREATE OR REPLACE TABLE.'
          : `Use CREATE OR REPLACE ${type}.`;
      throw new DuckDbFailure('fatal', `${creation.name.join('.')} exists with another definition. ${advice}`);
    });
  }

  private atomically(work: () => Promise<void>): Promise<void> {
    return this.transaction ? work() : this.connection.transaction(work);
  }
}

/** Puts DuckDB's error at its line and column in the script. */
function placed({ message, position }: DuckDbFailure, { text, at, creation, file }: Statement): StatementError {
  const lines = Buffer.from(text)
    .toString('utf8', 0, file || position === undefined ? 0 : position)
    .split('\n');
  const column = (lines.length === 1 ? at.column : 1) + lines[lines.length - 1].length;
  const location: Location = { line: at.line + lines.length - 1, column };
  const word = creation ? undefined : /^syntax error at or near "(\w+)"/.exec(message)?.[1];
  const hint = word ? suggestKeyword(word) : '';
  return new StatementError(message.replaceAll('\n', ' ') + (hint && `.${hint}`), location);
}
