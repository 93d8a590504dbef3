import { BIGINT, BLOB, type ColumnType, TEXT } from '../../src/core/column-type.ts';
import { Failure } from '../../src/core/errors.ts';
import type { SqlEngine, StagedColumn } from '../../src/core/sql-engine.ts';
import { quoteText } from '../../src/core/sql-text.ts';
import type { RejectedRecord } from '../../src/core/target.ts';
import { TextVector } from '../../src/core/text-vector.ts';
import { bytesOf, type Vector } from '../../src/core/vector.ts';
import type { Connection } from './connection.ts';
import { ownIn } from './schema.ts';

export interface StagedRejects {
  insert(connection: Connection, database: string): Promise<void>;
  release(): void;
}

function textVector(values: readonly (string | Uint8Array | undefined)[]): Vector {
  const vector = new TextVector(values.length);
  let bytes: Uint8Array = new Uint8Array(0);
  values.forEach((value, row) => {
    if (value === undefined) return;
    if (value !== values[row - 1]) bytes = typeof value === 'string' ? Buffer.from(value) : value;
    vector.set(row, bytes, 0, bytes.length);
  });
  return vector.finish();
}

/** Readies rejected records for a transaction, which must begin afterwards: it would not see what is staged later. */
export async function stageRejects(
  engine: SqlEngine,
  pipelineId: string,
  records: readonly RejectedRecord[],
  blocking: boolean,
  /** The connection whose target rejected them, unless it was the warehouse. */
  origin?: string,
): Promise<StagedRejects> {
  // Neighbours mostly share their stream and their context, which are then given once.
  const firstRows = records.flatMap(({ streamId, sourceName, context }, row) => {
    const previous = records[row - 1] as RejectedRecord | undefined;
    return previous?.streamId === streamId && previous.sourceName === sourceName && previous.context === context
      ? []
      : [row];
  });
  const shared = (name: string, pick: (record: RejectedRecord) => string | null): StagedColumn => ({
    name,
    storage: TEXT,
    values: (run) => [pick(records[firstRows[run]]), 0],
  });
  const each = (name: string, storage: ColumnType, vector: Vector): StagedColumn => ({
    name,
    storage,
    values: (run) => [vector, firstRows[run]],
  });
  const numbers = (pick: (record: RejectedRecord) => number): Vector => ({
    data: bytesOf(BigInt64Array.from(records, (record) => BigInt(pick(record)))),
  });
  const columns = [
    shared('stream_id', ({ streamId }) => streamId),
    shared('source_name', ({ sourceName }) => sourceName),
    shared('context', ({ context }) => (context === undefined ? null : JSON.stringify(context))),
    each(
      'record_number',
      BIGINT,
      numbers(({ recordNumber }) => recordNumber),
    ),
    each(
      'position',
      BIGINT,
      numbers(({ position }) => position),
    ),
    each('column_name', TEXT, textVector(records.map(({ column }) => column))),
    each('error_message', TEXT, textVector(records.map(({ message }) => message))),
    each('raw', BLOB, textVector(records.map(({ raw }) => raw))),
  ];
  const staged = await engine.stage(columns, [...firstRows, records.length]);
  const names = columns.map(({ name }) => name).join(', ');
  return {
    async insert(connection, database) {
      const count =
        await connection.run(`INSERT INTO ${ownIn(database)}.rejects (pipeline_id, connection, blocking, created_at, ${names})
        SELECT ${quoteText(pipelineId)}, ${origin === undefined ? 'NULL' : quoteText(origin)}, ${blocking}, CAST(now() AS TIMESTAMP), ${names} FROM ${staged.relation}`);
      if (count !== records.length)
        throw new Failure('fatal', `${count} of ${records.length} rejected records could be kept`);
    },
    release: () => staged.release(),
  };
}
