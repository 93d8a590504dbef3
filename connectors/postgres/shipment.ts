import { createHash } from 'node:crypto';
import { BIGINT } from '../../src/core/column-type.ts';
import type { Rejection } from '../../src/core/format.ts';
import {
  CHUNK_RECORDS,
  type Extracted,
  gather,
  loadingFrom,
  stretchesOf,
  type Unchanged,
} from '../../src/core/gather.ts';
import { ROW_NUMBER, type SqlEngine } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { TableRows } from '../../src/core/target.ts';
import { COPY_HEADER, COPY_TRAILER, type Encoder, encodeRows } from './binary/encoder.ts';
import { fixedEncoder } from './binary/fixed.ts';
import { readAhead, type Take } from './read-ahead.ts';
import type { Session } from './session.ts';
import type { ServerColumn, ServerTable } from './tables.ts';

const HAS_NUL = 'the text has a NUL character, which PostgreSQL cannot store';
/** The server idles while a batch's query runs, so a large batch sends a share of its rows first. */
const LARGE_BATCH_RECORDS = 65_536;
const HEAD_SHARE = 1 / 5;

type Reading = (take: Take) => Promise<void>;

/** A shipment's rows in a temporary table, which is emptied when the transaction ends. */
export interface StagedRows {
  readonly table: string;
  /** A query for `ROW_NUMBER` and the columns, under their own names and in types that can be assigned to them. */
  readonly query: string;
  readonly count: number;
}

/** The rows of one INTO block, on their way to a table. */
export class Shipment {
  readonly table: ServerTable;
  readonly columns: readonly ServerColumn[];
  private readonly session: Session;
  private readonly engine: SqlEngine;
  /** For DuckDB, which does not tell names apart by case: the columns are `c0`, `c1` and so on. */
  private readonly rows: string;
  private readonly unchanged: Unchanged | undefined;

  constructor(
    session: Session,
    engine: SqlEngine,
    table: ServerTable,
    { columns, query, unchanged }: Pick<TableRows, 'columns' | 'query' | 'unchanged'>,
  ) {
    this.session = session;
    this.engine = engine;
    this.table = table;
    this.unchanged = unchanged;
    this.columns = columns.map((name) => table.columns.get(name) as ServerColumn);
    this.rows = `(${query}) AS given (${ROW_NUMBER}, ${columns.map((_, index) => `c${index}`)})`;
  }

  get names(): string {
    return this.columns.map(({ name }) => quoteName(name)).join(', ');
  }

  /** Adds the rows to the table: by COPY, or else through a temporary table. `records` is the batch's size. */
  async append(records = 0): Promise<void> {
    const encoders = this.columns.flatMap(({ carrier }) => carrier.encoder ?? []);
    if (encoders.length < this.columns.length || this.table.hasRowSecurity)
      await this.session.write(this.insertion(await this.stage()));
    else
      await this.copy(
        `${this.table.sql} (${this.names})`,
        encoders,
        this.extracted() ?? this.queried(this.values(), records),
      );
  }

  /** `slot` tells apart the shipments that one transaction has staged at once. */
  async stage(slot = 0): Promise<StagedRows> {
    const definition = [
      `${ROW_NUMBER} bigint`,
      ...this.columns.map(({ carrier }, index) => `c${index} ${carrier.loose.sql}`),
    ];
    // The table is kept for later transactions: one for each would bloat the catalog.
    const table = `pg_temp.penstock_${createHash('sha256').update(definition.join()).digest('hex').slice(0, 16)}_${slot}`;
    await this.session.query(
      `CREATE TEMP TABLE IF NOT EXISTS ${table} (${definition}) ON COMMIT DELETE ROWS; DELETE FROM ${table}`,
    );
    const encoders = [fixedEncoder(8), ...this.columns.map(({ carrier }) => carrier.loose.encoder)];
    const count = await this.copy(
      table,
      encoders,
      this.queried([`CAST(${ROW_NUMBER} AS ${BIGINT.sql})`, ...this.values()]),
    );
    const items = this.columns.map(
      ({ name, carrier }, index) => `CAST(c${index} AS ${carrier.cast}) AS ${quoteName(name)}`,
    );
    return { table, count, query: `SELECT ${ROW_NUMBER}, ${items.join(', ')} FROM ${table}` };
  }

  /** The statement that puts staged rows in the table. `where` chooses them. */
  insertion({ query }: StagedRows, where = 'true'): string {
    return `INSERT INTO ${this.table.sql} (${this.names}) SELECT ${this.names} FROM (${query}) AS staged WHERE ${where} ORDER BY ${ROW_NUMBER}`;
  }

  /** The rows that cannot even be sent. */
  async unsendable(): Promise<[number, Rejection][]> {
    const faults = this.columns.flatMap(({ carrier: { type, fault, loose } }, index) => {
      const nul = `CASE WHEN contains(CAST(c${index} AS VARCHAR), chr(0)) THEN '${HAS_NUL}' END`;
      const isText = /^(VARCHAR|JSON)/.test(type.sql) && !loose.sql.startsWith('numeric');
      return [fault?.(`c${index}`), isText ? nul : undefined].flatMap((reason) =>
        reason ? `'${index}:' || ${reason}` : [],
      );
    });
    if (faults.length === 0) return [];
    const found = await this.engine.query(
      `SELECT ${ROW_NUMBER}, coalesce(${faults}) AS fault FROM ${this.rows} WHERE fault IS NOT NULL`,
    );
    return (found as [number, string][]).map(([row, fault]) => {
      const [index, message] = fault.split(':');
      return [row, { kind: 'value', column: this.columns[Number(index)].name, message }];
    });
  }

  private values(): string[] {
    return this.columns.map(({ carrier: { type, prepare, fault } }, index) => {
      const value = `CAST(c${index} AS ${type.sql})`;
      const prepared = prepare?.(value) ?? value;
      return fault ? `CASE WHEN ${fault(value)} IS NULL THEN ${prepared} ELSE error(${fault(value)}) END` : prepared;
    });
  }

  /** Rows that the encoders can take just as they were extracted need no query. */
  private extracted(): Reading | undefined {
    if (!this.unchanged?.hasEveryRecord) return undefined;
    const { batch, fields } = this.unchanged;
    const areReady = this.columns.every(
      ({ carrier: { type, prepare, fault } }, index) => fields[index]?.storage.sql === type.sql && !prepare && !fault,
    );
    if (!areReady) return undefined;
    return async (take) => {
      for (let from = 0; from < batch.rowCount; from += CHUNK_RECORDS) {
        const records = loadingFrom(batch, from);
        const stretches = stretchesOf(batch, records);
        const vectors = fields.map((field) => gather(stretches, field as Extracted, records.length));
        if (records.length > 0) await take(vectors, records.length);
      }
    };
  }

  private queried(values: readonly string[], records = 0): Reading {
    const query = `SELECT ${values.map((value, index) => `${value} AS v${index}`)} FROM ${this.rows}`;
    const isHead = `${ROW_NUMBER} < ${Math.floor(records * HEAD_SHARE)}`;
    return (take) =>
      records < LARGE_BATCH_RECORDS
        ? this.engine.readVectors(query, take)
        : readAhead(this.engine, `${query} WHERE ${isHead}`, `${query} WHERE NOT ${isHead}`, take);
  }

  /** The next chunk is encoded while the server reads the last from the socket. */
  private async copy(target: string, encoders: readonly Encoder[], read: Reading): Promise<number> {
    let sent = 0;
    await this.session.copy(`COPY ${target} FROM STDIN (FORMAT binary)`, async (send) => {
      await read((vectors, count) => {
        const bytes = encodeRows(encoders, vectors, count);
        const isFirst = sent === 0;
        sent += count;
        return send(isFirst ? Buffer.concat([COPY_HEADER, bytes]) : bytes);
      });
      await send(sent === 0 ? Buffer.concat([COPY_HEADER, COPY_TRAILER]) : COPY_TRAILER);
    });
    return sent;
  }
}
