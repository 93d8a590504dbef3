import { Batch } from '../../../src/core/batch.ts';
import { INTEGER } from '../../../src/core/column-type.ts';
import type { Format, Records } from '../../../src/core/format.ts';
import type { Part, Span } from '../../../src/core/part.ts';
import { ROW_NUMBER, type SqlEngine, type StagedColumn } from '../../../src/core/sql-engine.ts';
import type { Table } from '../../../src/core/target.ts';
import type { StagedBatch, Transform } from '../../../src/core/transform.ts';
import { bytesOf } from '../../../src/core/vector.ts';
import type { Rows } from './read-rows.ts';
import type { RowWriter } from './row-writer.ts';

// SQL sees the rows that user code gives as it sees a format's records. But each is staged with the number and the
// verdict of the record that it is from, so that whatever refuses a row rejects that record, with all its rows.

export const objectFormat: Format = {
  names: ['object'],
  options: { type: 'object', additionalProperties: false, properties: {} },
  pointIsDecimal: true,
  hasBytes: true,
};

/** Rows of user code, extracted. Each one's `start` is the number of its record, and those never fall. */
export type Derived = readonly Records[];

/** The derived rows for a span: row `n` of its part is their record `offset + n`. */
export interface DerivedSpan {
  readonly derived: Derived;
  readonly offset: number;
}

/** Some derived rows, whose records are numbered `shift` higher in the batch. */
interface Run extends Span {
  readonly records: Uint32Array<ArrayBuffer>;
  readonly shift: number;
}

export function derive(writer: RowWriter, { values, records }: Rows, batch: Batch): Derived {
  const { table } = writer;
  const derived: Records[] = [];
  for (let index = 0; index < values.length; index++) {
    const refusal = writer.write(values[index], index);
    if (refusal) batch.reject(records[index], refusal);
    else table.add(records[index], 0, 0);
    if (table.count === table.capacity) derived.push(writer.pack());
  }
  if (table.count > 0) derived.push(writer.pack());
  return derived;
}

function firstAtOrAfter(records: Uint32Array, record: number): number {
  let [low, high] = [0, records.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (records[middle] < record) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function runsOf(batch: Batch, derivedOf: (span: number) => DerivedSpan): Run[] {
  return batch.spans.flatMap(({ part: origin, from, to }, index) => {
    if (from === to) return [];
    const { derived, offset } = derivedOf(index);
    return derived.flatMap((chunk): Run[] => {
      const records = chunk.starts as Run['records'];
      const [first, end] = [from, to].map((row) => firstAtOrAfter(records, offset + row));
      const positionOf = (row: number): number =>
        row >= first && row < end ? origin.positionOf(records[row] - offset) : 0;
      // Staging reads no more of a part than this.
      const part = { read: origin.read, records: chunk, positionOf } as Partial<Part> as Part;
      return first < end
        ? [{ part, from: first, to: end, records, shift: batch.firstRows[index] - from - offset }]
        : [];
    });
  });
}

/** What each batch of derived rows is from, by its `firstRows`, which is all that the engine is told of it. */
const origins = new WeakMap<readonly number[], { readonly batch: Batch; readonly runs: readonly Run[] }>();

/** The transform must be bound to an engine that `derivingEngine` gave. */
export async function stageDerived(
  transform: Transform,
  batch: Batch,
  runs: readonly Run[],
  takes: (table: Table) => boolean,
): Promise<StagedBatch> {
  const rows = Object.assign(new Batch(runs), { reject: batch.reject.bind(batch) });
  origins.set(rows.firstRows, { batch, runs });
  const staged = await transform.stage(rows, takes);
  return { ...staged, rows: staged.rows.map((each) => ({ ...each, unchanged: undefined, multiplies: true })) };
}

export function derivingEngine(engine: SqlEngine): SqlEngine {
  const stage: SqlEngine['stage'] = async (columns, firstRows) => {
    const origin = origins.get(firstRows);
    if (!origin) return engine.stage(columns, firstRows);
    const { batch, runs } = origin;
    const verdicts = new Uint8Array(firstRows[runs.length]);
    let rejected = -1;
    // Records are rejected after they are staged too.
    const verdictsOf: StagedColumn['values'] = (run) => {
      if (rejected !== batch.rejections.size) {
        rejected = batch.rejections.size;
        runs.forEach(({ records, shift, from, to }, index) => {
          for (let row = from, at = firstRows[index]; row < to; row++)
            verdicts[at++] = batch.verdicts[records[row] + shift];
        });
      }
      return [{ data: verdicts }, firstRows[run]];
    };
    const staged = await engine.stage(
      [
        ...columns.map((column) => (column.name === 'verdict' ? { ...column, values: verdictsOf } : column)),
        { name: 'record', storage: INTEGER, values: (run) => [{ data: bytesOf(runs[run].records) }, runs[run].from] },
        { name: 'shift', storage: INTEGER, values: (run) => [runs[run].shift, 0] },
      ],
      firstRows,
    );
    const relation = `(SELECT * REPLACE (CAST(record + shift AS BIGINT) AS ${ROW_NUMBER}) FROM ${staged.relation})`;
    return { ...staged, relation };
  };
  return new Proxy(engine, {
    get(target, key: keyof SqlEngine) {
      const member = key === 'stage' ? stage : target[key];
      return typeof member === 'function' ? member.bind(target) : member;
    },
  });
}
