import { type Chunk, type Rows, readChunks } from '../../../operators/transform/user/read-rows.ts';
import { Batch } from '../../core/batch.ts';
import { isRowFailure } from '../../core/errors.ts';
import { Verdict } from '../../core/format.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import type { Table } from '../../core/target.ts';
import type { StagedBatch } from '../../core/transform.ts';
import { inTurn } from '../../plan/lower/scope.ts';

export type Stager = (batch: Batch, takes: (table: Table) => boolean) => Promise<StagedBatch>;

const isReader = ({ connection }: Table): boolean => connection?.startsWith('#') === true;

/** The same records, in part under other terms. What it does not change is shared. */
export function viewOf(batch: Batch, changes: Partial<Batch>): Batch {
  return Object.assign(new Batch([]), batch, changes);
}

/** The rows for each of a segment's readers. A record that any of them has a fault for is rejected. */
export async function selectRows(engine: SqlEngine, stage: Stager, batch: Batch, thorough = false): Promise<Chunk[][]> {
  try {
    const staged = await stage(batch, isReader);
    try {
      await staged.screen(thorough);
      return await inTurn(staged.rows, (rows) => readChunks(engine, rows));
    } finally {
      staged.release();
    }
  } catch (error) {
    if (!isRowFailure(error)) throw error;
    if (!thorough) return selectRows(engine, stage, batch, true);
    const [first, last] = [batch.verdicts.indexOf(Verdict.load), batch.verdicts.lastIndexOf(Verdict.load)];
    if (first < 0) throw error;
    if (first === last) {
      batch.reject(first, { kind: 'value', message: error.message });
      return selectRows(engine, stage, batch, true);
    }
    // Nobody can name the record, so halving finds it.
    const middle = (first + last + 1) >>> 1;
    const [early, late] = await inTurn([[middle], [0, middle]], ([from, to]) => {
      const verdicts = batch.verdicts.slice().fill(Verdict.filtered, from, to);
      const half = viewOf(batch, {
        verdicts,
        reject(row, rejection) {
          verdicts[row] = Verdict.rejected;
          batch.reject(row, rejection);
        },
      });
      return selectRows(engine, stage, half, true);
    });
    return early.map((chunks, index) => [...chunks, ...late[index]]);
  }
}

/** Hands out a reader's rows by their records, and makes objects of no more than that needs. */
export class RowQueue {
  private readonly chunks: Chunk[];
  private rows: Rows = { values: [], records: [] };

  constructor(chunks: Chunk[]) {
    this.chunks = chunks;
  }

  before(record: number): Rows {
    let { values, records } = this.rows;
    while (this.chunks.length > 0 && !(records[records.length - 1] >= record)) {
      const more = (this.chunks.shift() as Chunk)();
      values = values.concat(more.values);
      records = records.concat(more.records);
    }
    const count = records.findLastIndex((each) => each < record) + 1;
    this.rows = { values: values.splice(count), records: records.splice(count) };
    return { values, records };
  }
}
