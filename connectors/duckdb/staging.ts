import { BIGINT, DuckDBScalarFunction, type DuckDBType, INTEGER, STRUCT } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { indexOfRun } from '../../src/core/batch.ts';
import { messageOf } from '../../src/core/errors.ts';
import { ROW_NUMBER, type Staged, type StagedColumn } from '../../src/core/sql-engine.ts';
import { quoteText } from '../../src/core/sql-text.ts';
import type { Connection } from './connection.ts';
import { STAGING_FAULT } from './failures.ts';
import { type Copy, fillVector } from './fill-vector.ts';
import { Spool } from './spool.ts';

interface Held {
  readonly columns: readonly StagedColumn[];
  readonly firstRows: readonly number[];
  readonly reader: Reader;
  /** The row numbers that it needs. */
  readonly rowCount: number;
  readonly relation: string;
  /** Its relation, read by another function, and numbered without the table unless `isNumbered`. */
  relationBy(readerName: string, isNumbered: boolean): string;
}

/** The function that fills chunks with one list of types. */
interface Reader {
  readonly name: string;
  readonly type: DuckDBType;
}

/** Rewrites a query so that an open transaction can read the staged relations in it. */
export type Adapter = (query: string) => string;

const ROW_NUMBERS = 'sys._staging.row_numbers';

/**
 * Lets SQL read vectors that stay in our memory. A query scans a table of row numbers, and a scalar
 * function fills each chunk of them. DuckDB inserts from a table scan on all threads and still keeps
 * the order, which it cannot do from a table function; and nothing is copied to a staging table.
 */
export class Staging {
  private readonly connection: Connection;
  private readonly spool: Spool;
  private readonly held = new Map<number, Held>();
  /** A function's result type is fixed, so there is one for each list of types. */
  private readonly functions = new Map<string, Reader>();
  private lastHandle = 0;
  private lastTwin = 0;
  private numberedRows = 0;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(connection: Connection, dataDirectory: string) {
    this.connection = connection;
    this.spool = new Spool(dataDirectory);
  }

  get idle(): Promise<unknown> {
    return Promise.all([this.turn, this.spool.idle]);
  }

  /** Numbers rows ahead of need, while the first batch is still being read. */
  expect(rowCount: number): void {
    this.turn = this.turn.then(() => this.numberRows(rowCount)).catch(() => {});
  }

  async stage(
    columns: readonly StagedColumn[],
    firstRows: readonly number[],
    file?: readonly Uint8Array[],
  ): Promise<Staged> {
    const rowCount = file ? 0 : firstRows[firstRows.length - 1];
    const signature = columns.map(({ storage }) => `CAST(NULL AS ${storage.sql})`).join(', ');
    if (rowCount > this.numberedRows || !this.functions.has(signature)) {
      const prepared = this.turn.then(() => this.prepare(signature, rowCount));
      this.turn = prepared.catch(() => {});
      await prepared;
    }
    const path = file && (await this.spool.write(file));
    const handle = ++this.lastHandle % 2 ** 31;
    const reader = this.functions.get(signature) as Reader;
    const items = columns.map(({ name }, index) => `batch.c${index} AS ${name}`);
    const relationBy = (readerName: string, isNumbered: boolean): string => {
      const numbered = (number: string): string =>
        `${number} AS ${ROW_NUMBER}, ${readerName}(${number}, ${handle}) AS batch`;
      const rows = path
        ? `${numbered('file_row_number')}, * EXCLUDE (file_row_number) FROM read_parquet(${quoteText(path)}, file_row_number = true, hive_partitioning = false)`
        : isNumbered
          ? `${numbered('rowid')} FROM ${ROW_NUMBERS} WHERE rowid < ${rowCount}`
          : `${numbered('range')} FROM range(${rowCount})`;
      return `(SELECT * EXCLUDE (batch), ${items.join(', ')} FROM (SELECT ${rows}))`;
    };
    const relation = relationBy(reader.name, true);
    this.held.set(handle, { columns, firstRows, reader, rowCount, relation, relationBy });
    return {
      relation,
      release: () => {
        this.held.delete(handle);
        if (path) this.spool.remove(path);
      },
    };
  }

  /**
   * For a connection that is about to BEGIN. A transaction sees no row numbers and no functions that
   * are added after that, so it gets numbers from `range`, and registers such functions for itself.
   */
  adapterFor(connection: Connection): Adapter {
    const { numberedRows } = this;
    const names = new Map(Array.from(this.functions.values(), (reader) => [reader, reader.name]));
    return (query) => {
      let adapted = query;
      for (const { reader, rowCount, relation, relationBy } of this.held.values()) {
        if (!query.includes(relation)) continue;
        const name =
          names.get(reader) ?? this.register(connection, `${reader.name}_${++this.lastTwin}`, reader.type).name;
        names.set(reader, name);
        adapted = adapted.replaceAll(relation, () => relationBy(name, rowCount <= numberedRows));
      }
      return adapted;
    };
  }

  private async numberRows(rowCount: number): Promise<void> {
    if (rowCount <= this.numberedRows) return;
    const wanted = Math.max(Math.ceil(rowCount * 1.5), 4096);
    await this.connection.run(`CREATE SCHEMA IF NOT EXISTS sys._staging; CREATE TABLE IF NOT EXISTS ${ROW_NUMBERS} (unused BOOLEAN);
      INSERT INTO ${ROW_NUMBERS} SELECT NULL FROM range(${wanted - this.numberedRows})`);
    this.numberedRows = wanted;
  }

  private async prepare(signature: string, rowCount: number): Promise<void> {
    const { connection } = this;
    await this.numberRows(rowCount);
    if (this.functions.has(signature)) return;
    const statement = await connection.raw.prepare(`SELECT ${signature}`);
    const types = Array.from({ length: statement.columnCount }, (_, index): [string, DuckDBType] => [
      `c${index}`,
      statement.columnType(index),
    ]);
    statement.destroySync();
    const name = `_penstock_batch_${this.functions.size}`;
    this.functions.set(signature, this.register(connection, name, STRUCT(Object.fromEntries(types))));
  }

  private register(connection: Connection, name: string, type: DuckDBType): Reader {
    // Volatile, so that the optimiser calls it once a chunk, on rows that no filter has thinned.
    const reader = DuckDBScalarFunction.create({
      name,
      parameterTypes: [BIGINT, INTEGER],
      returnType: type,
      volatile: true,
      mainFunction: () => {},
    });
    duckdb.scalar_function_set_function(reader.scalar_function, (info, input, output) => {
      try {
        this.fill(input, output);
      } catch (error) {
        duckdb.scalar_function_set_error(info, `${STAGING_FAULT}${messageOf(error)}`);
      }
    });
    connection.raw.registerScalarFunction(reader);
    return { name, type };
  }

  private fill(input: duckdb.DataChunk, output: duckdb.Vector): void {
    const count = duckdb.data_chunk_get_size(input);
    if (count === 0) return;
    const wordsOf = (column: number, length: number): Int32Array => {
      const { buffer, byteOffset } = duckdb.vector_get_data(duckdb.data_chunk_get_vector(input, column), length * 4);
      return new Int32Array(buffer, byteOffset, length);
    };
    const numbers = wordsOf(0, count * 2);
    const held = this.held.get(wordsOf(1, 1)[0]);
    const first = numbers[0];
    if (
      !held ||
      first < 0 ||
      numbers[count * 2 - 2] !== first + count - 1 ||
      first + count > held.firstRows[held.firstRows.length - 1]
    ) {
      throw new Error('rows were asked for that are not staged');
    }

    const { columns, firstRows } = held;
    const pieces: { run: number; skipped: number; at: number; count: number }[] = [];
    for (let run = indexOfRun(firstRows, first), at = 0; at < count; run++) {
      const skipped = first + at - firstRows[run];
      const length = Math.min(count - at, firstRows[run + 1] - firstRows[run] - skipped);
      if (length > 0) pieces.push({ run, skipped, at, count: length });
      at += length;
    }
    columns.forEach((column, index) => {
      const copies = pieces.map(({ run, skipped, at, count }): Copy => {
        const [values, from] = column.values(run);
        return { values, from: from + skipped, at, count };
      });
      fillVector(duckdb.struct_vector_get_child(output, index), column.storage, copies);
    });
  }
}
