import {
  type DuckDBConnection,
  type DuckDBMaterializedResult,
  type DuckDBPreparedStatement,
  type DuckDBType,
  DuckDBTypeId,
  type DuckDBValue,
  ResultReturnType,
  StatementType,
} from '@duckdb/node-api';
import type { ColumnType } from '../../src/core/column-type.ts';
import { PenstockError } from '../../src/core/errors.ts';
import type { Json } from '../../src/core/json.ts';
import { toFailure } from './failures.ts';
import { typeToBind, unrounded } from './parameters.ts';
import { rowBatches } from './row-batches.ts';
import type { Traffic } from './traffic.ts';
import type { Leave } from './turnstile.ts';
import { toColumnType } from './types.ts';
import { toJson } from './values.ts';

type Parameters = readonly DuckDBValue[];

export interface QueryResult {
  /** Absent for a statement that gives no rows. */
  readonly columns?: readonly string[];
  /** As SQL names them. Absent where they are not known. */
  readonly types?: readonly string[];
  readonly changed?: number;
  readonly chunks: AsyncIterable<Json[][]> | Iterable<Json[][]>;
  /** The complete rows as DuckDB has them, to be read and closed in place of `chunks`. */
  readonly stored?: DuckDBMaterializedResult;
}

/** What a statement would take and give. */
export interface Shape extends Pick<QueryResult, 'columns' | 'types'> {
  readonly parameters: readonly string[];
  /** Its columns depend on the types of its parameters, and are not known. */
  readonly isOpen?: boolean;
}

function nameOf(type: DuckDBType): string {
  return type.alias ?? String(type);
}

function rethrow(error: unknown): never {
  throw toFailure(error);
}

/** A DuckDB connection whose values are exact JSON and whose errors are `Failure`s. One user at a time. */
export class Connection {
  readonly raw: DuckDBConnection;
  private readonly prepared = new Map<string, DuckDBPreparedStatement>();
  private readonly traffic: Traffic;
  /** Ends the turn of its last streamed query, whose rows may never be asked for. */
  private leaveStream: Leave | undefined;
  /** No query will be running when its transaction commits. */
  commitsUnseen = false;

  constructor(raw: DuckDBConnection, traffic: Traffic) {
    this.raw = raw;
    this.traffic = traffic;
  }

  /** Every statement is run through this. */
  execute<Result>(statement: () => Promise<Result>): Promise<Result> {
    return this.traffic.cacheTrimmer.admit(this, statement).catch(rethrow);
  }

  /** Gives the number of rows changed. A statement with parameters is prepared once. */
  async run(sql: string, parameters?: Parameters): Promise<number> {
    return this.using(sql, parameters, async (result) => result.rowsChanged);
  }

  /** Runs an INSERT into a user's table. RETURNING keeps it to one thread, whose rows no query can see early. */
  insert(sql: string): Promise<number> {
    if (this.commitsUnseen) return this.run(sql);
    return this.using(`${sql} RETURNING false`, undefined, async (result) => result.rowCount);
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
    const statement = await this.execute(() => this.raw.prepare(query));
    const types = Array.from({ length: statement.columnCount }, (_, index) =>
      toColumnType(statement.columnType(index)),
    );
    statement.destroySync();
    return types;
  }

  /** Binds one statement, and does not run it. A parameter that may have any type is given as text. */
  async shapeOf(sql: string): Promise<Shape> {
    const statement = await this.execute(() => this.raw.prepare(sql));
    const isKnown = (id: DuckDBTypeId): boolean => id !== DuckDBTypeId.INVALID && id !== DuckDBTypeId.ANY;
    try {
      const parameters = Array.from({ length: statement.parameterCount }, (_, index) =>
        isKnown(statement.parameterTypeId(index + 1)) ? nameOf(statement.parameterType(index + 1)) : 'VARCHAR',
      );
      const columns = Array.from({ length: statement.columnCount }, (_, index) => statement.columnName(index));
      const isQuery = [StatementType.SELECT, StatementType.EXPLAIN].includes(statement.statementType);
      if (!isQuery && String(columns) === 'Count') return { parameters };
      if (columns.some((_, index) => !isKnown(statement.columnTypeId(index)))) return { parameters, isOpen: true };
      return { parameters, columns, types: columns.map((_, index) => nameOf(statement.columnType(index))) };
    } finally {
      statement.destroySync();
    }
  }

  /** Unless it `streams`, the rows are complete before the first is given, so a failure gives none. */
  async query(sql: string, parameters?: Parameters, streams = false): Promise<QueryResult> {
    const values = parameters && (await unrounded(parameters, async () => (await this.shapeOf(sql)).parameters));
    const types = values?.map(typeToBind) as DuckDBType[];
    const leave = await this.traffic.queries.enter();
    const result = await this.execute(() => this.raw[streams ? 'stream' : 'run'](sql, values, types)).catch(
      (error: unknown) => {
        leave();
        throw error;
      },
    );
    const hasRows = result.returnType === ResultReturnType.QUERY_RESULT;
    if (hasRows && this.traffic.isShared) this.traffic.cacheTrimmer.spare();
    if (hasRows && streams) this.leaveStream = leave;
    else leave();
    async function* read(): AsyncGenerator<Json[][]> {
      try {
        yield [];
        if (hasRows && streams) for await (const chunk of result) yield* rowBatches(chunk);
        else if (hasRows) yield* result.yieldConvertedRows(toJson);
      } catch (error) {
        throw error instanceof PenstockError ? error : toFailure(error);
      } finally {
        result.closeSync();
        leave();
      }
    }
    // A generator that has not begun would skip its `finally` when it is given up.
    const chunks = read();
    await chunks.next();
    if (!hasRows) return { changed: result.rowsChanged, chunks };
    const stored = streams ? undefined : (result as DuckDBMaterializedResult);
    return {
      columns: result.deduplicatedColumnNames(),
      types: result.columnTypes().map(nameOf),
      chunks,
      stored,
    };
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

  /** A transaction that loads tables. Unless a query is running, its inserts use all threads, and queries wait for its end. */
  async load(work: () => Promise<void>): Promise<void> {
    const { queries, parallelCommits } = this.traffic;
    const leave = queries.isBusy ? undefined : await parallelCommits.enter();
    this.commitsUnseen = leave !== undefined;
    try {
      await this.transaction(work);
    } finally {
      this.commitsUnseen = false;
      leave?.();
    }
  }

  close(): void {
    this.leaveStream?.();
    this.raw.closeSync();
  }

  private async using<Result>(
    sql: string,
    parameters: Parameters | undefined,
    read: (result: DuckDBMaterializedResult) => Promise<Result>,
  ): Promise<Result> {
    const result = await this.execute(() => (parameters ? this.runPrepared(sql, parameters) : this.raw.run(sql)));
    try {
      return await read(result);
    } finally {
      result.closeSync();
    }
  }

  private async runPrepared(sql: string, parameters: Parameters): Promise<DuckDBMaterializedResult> {
    const statement = await this.prepare(sql);
    statement.bind([...parameters]);
    return statement.run();
  }
}
