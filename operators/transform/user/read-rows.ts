import { type ColumnType, listType, mapType, structType, TEXT } from '../../../src/core/column-type.ts';
import { CHUNK_RECORDS, gather, loadingFrom, stretchesOf } from '../../../src/core/gather.ts';
import { ROW_NUMBER, type SqlEngine } from '../../../src/core/sql-engine.ts';
import { quoteName } from '../../../src/core/sql-text.ts';
import type { TableRows } from '../../../src/core/target.ts';
import type { Vector } from '../../../src/core/vector.ts';
import { objectsOf } from './objects.ts';
import { hasNames, isReadable, valuesOf } from './values.ts';

/** Rows as JavaScript values, in order, and the record of a batch that each is from. */
export interface Rows {
  readonly values: unknown[];
  readonly records: number[];
}

/** Some rows of a query, which take little memory until they are made into objects. */
export type Chunk = () => Rows;

/** What we cannot read from its own vector is read as its text. */
function carrierOf(type: ColumnType): ColumnType {
  if (type.kind === 'list') return listType(carrierOf(type.element));
  if (type.kind === 'map') return mapType(carrierOf(type.key), carrierOf(type.value));
  if (type.kind === 'struct' && hasNames(type))
    return structType(type.fields.map(({ name, type }) => ({ name, type: carrierOf(type) })));
  return isReadable(type) && type.kind !== 'json' ? type : TEXT;
}

/** A field of these types is extracted as a wider one, which is another value in JavaScript. */
const WIDENED = ['FLOAT', 'UINTEGER'];

/**
 * Reads a block's rows. It takes the columns that SQL would only pass on from the batch's parts,
 * which must outlive the chunks. So the usual select needs no query at all.
 */
export async function readChunks(
  engine: SqlEngine,
  { table, columns: names, query, unchanged }: TableRows,
): Promise<Chunk[]> {
  const items = [`CAST(${ROW_NUMBER} AS INTEGER)`];
  const columns = names.map((name, index) => {
    const type = table.columns.find((column) => column.name === name)?.type as ColumnType;
    const field = WIDENED.includes(type.sql) ? undefined : unchanged?.fields[index];
    if (field) return { field, type: field.storage };
    const carrier = carrierOf(type);
    return { item: items.push(`CAST(${quoteName(name)} AS ${carrier.sql})`) - 1, type: carrier };
  });
  const rowsOf = (records: number[], queried: readonly Vector[]): Rows => {
    const stretches = unchanged ? stretchesOf(unchanged.batch, records) : [];
    const values = columns.map(({ field, item, type }) => {
      const vector = field === undefined ? queried[item] : gather(stretches, field, records.length);
      return valuesOf(vector, type, records.length);
    });
    return { records, values: objectsOf(names, values, records.length) };
  };

  const chunks: Chunk[] = [];
  if (unchanged?.hasEveryRecord && items.length === 1) {
    const { batch } = unchanged;
    for (let from = 0; from < batch.rowCount; from += CHUNK_RECORDS)
      chunks.push(() => rowsOf(loadingFrom(batch, from), []));
    return chunks;
  }
  await engine.readVectors(`SELECT ${items.join(', ')} FROM (${query})`, (vectors, count) =>
    chunks.push(() => rowsOf(recordsIn(vectors[0], count), vectors)),
  );
  return chunks;
}

function recordsIn({ data }: Vector, count: number): number[] {
  const numbers = new Int32Array(data.buffer, data.byteOffset, count);
  const records: number[] = [];
  for (let row = 0; row < count; row++) records.push(numbers[row]);
  return records;
}
