import {
  type DuckDBConnection,
  type DuckDBPreparedStatement,
  type DuckDBResult,
  type DuckDBValue,
  ResultReturnType,
} from '@duckdb/node-api';
import type { ColumnType } from '../../src/core/column-type.ts';
import type { Json } from '../../src/core/json.ts';
import { toFailure } from './failures.ts';
import { toColumnType } from './types.ts';
import { toJson } from './values.ts';

type Parameters = readonly DuckDBValue[];

export interface QueryResult {
  /** Absent for a statement that gives no rows. */
  readonly columns?: readonly string[];
  readonly chunks: AsyncIterable<Json[][]> | Iterable<Json[][]>;
}

function rethrow(error: unknown): never {
  throw toFailure(error);
}

/** A DuckDB connection whose values are exact JSON and whose errors are `Failure`s. One user at a time. */
export class Connection {
  readonly raw: DuckDBConnection;
  private readonly prepared = new Map<string, DuckDBPreparedStatement>();

  constructor(raw: DuckDBConnection) {
    this.raw = raw;
  }

  /** Gives the number of rows changed. A statement with parameters is prepared once. */
  async run(sql: string, parameters?: Parameters): Promise<number> {
    return this.using(sql, parameters, async (result) => result.rowsChanged);
  }

  async rows<Row extends readonly Json[] = Json[]>(sql: string, parameters?: Parameters): Promise<Row[]> {
    return this.using(sql, parameters, (result) => result.convertRows(toJson)) as Promise<unknown> as Promise<Row[]>;
  }

  async prepare(sql: string): Promise<DuckDBPreparedStatement> {
    const statement = this.prepared.get(sql) ?? (await this.raw.prepare(sql));
    this.prepared.set(sql, statement);
    return statement;
  }

  async describe(query: string): Promise<ColumnType[]> {
    const statement = await this.raw.prepare(query).catch(rethrow);
    const types = Array.from({ length: statement.columnCount }, (_, index) =>
      toColumnType(statement.columnType(index)),
    );
    statement.destroySync();
    return types;
  }

  /** The rows are complete before the first is given: a streamed result that fails just ends early. */
  async query(sql: string): Promise<QueryResult> {
    const result = await this.raw.run(sql).catch(rethrow);
    const hasRows = result.returnType === ResultReturnType.QUERY_RESULT;
    async function* chunks(): AsyncIterable<Json[][]> {
      try {
        if (hasRows) yield* result.yieldConvertedRows(toJson);
      } finally {
        result.closeSync();
      }
    }
    return { columns: hasRows ? result.deduplicatedColumnNames() : undefined, chunks: chunks() };
  }

  /** COMMIT of an aborted transaction succeeds and writes nothing, so `work` must let every error out. */
  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.run('BEGIN');
    let result: Result;
    try {
      result = await work();
    } catch (error) {
      await this.run('ROLLBACK').catch(() => {});
      throw error;
    }
    await this.run('COMMIT');
    return result;
  }

  close(): void {
    this.raw.closeSync();
  }

  private async using<Result>(
    sql: string,
    parameters: Parameters | undefined,
    read: (result: DuckDBResult) => Promise<Result>,
  ): Promise<Result> {
    const result = await (parameters ? this.runPrepared(sql, parameters) : this.raw.run(sql)).catch(rethrow);
    try {
      return await read(result);
    } finally {
      result.closeSync();
    }
  }

  private async runPrepared(sql: string, parameters: Parameters): Promise<DuckDBResult> {
    const statement = await this.prepare(sql);
    statement.bind([...parameters]);
    return statement.run();
  }
}
