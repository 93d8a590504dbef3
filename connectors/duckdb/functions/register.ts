import {
  BOOLEAN,
  DOUBLE,
  type DuckDBConnection,
  DuckDBDataChunk,
  DuckDBScalarFunction,
  type DuckDBType,
  type DuckDBValue,
  DuckDBVector,
} from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { BYTE, DOUBLE as DOUBLE_COLUMN } from '../../../src/core/column-type.ts';
import { messageOf } from '../../../src/core/errors.ts';
import { bytesOf } from '../../../src/core/vector.ts';
import { fillVector } from '../fill-vector.ts';
import { DEFINITIONS } from './definitions.ts';
import { Figures } from './figures.ts';

/** A bit for each row, set where no argument is NULL. */
function completeRows({ chunk, rowCount, columnCount }: DuckDBDataChunk): Uint8Array {
  const mask = new Uint8Array(Math.ceil(rowCount / 8)).fill(0xff);
  for (let column = 0; column < columnCount; column++) {
    const validity: Uint8Array | null = duckdb.vector_get_validity(
      duckdb.data_chunk_get_vector(chunk, column),
      mask.length,
    );
    for (let index = 0; validity && index < mask.length; index++) mask[index] &= validity[index];
  }
  return mask;
}

function write(output: duckdb.Vector, type: DuckDBType, count: number, valueAt: (row: number) => DuckDBValue): void {
  if (type !== BOOLEAN && type !== DOUBLE) {
    const vector = DuckDBVector.create(output, count, type);
    for (let row = 0; row < count; row++) vector.setItem(row, valueAt(row));
    vector.flush();
    return;
  }
  // A join calls these on every pair, and the library's writers would take most of its time.
  const data = type === BOOLEAN ? new Uint8Array(count) : new Float64Array(count);
  let nulls: Uint8Array | undefined;
  for (let row = 0; row < count; row++) {
    const value = valueAt(row);
    if (value !== null) data[row] = value === true ? 1 : value === false ? 0 : (value as number);
    else {
      nulls ??= new Uint8Array(count);
      nulls[row] = 1;
    }
  }
  fillVector(output, type === BOOLEAN ? BYTE : DOUBLE_COLUMN, [
    { values: { data: bytesOf(data), nulls }, from: 0, at: 0, count },
  ]);
}

export function register(connection: DuckDBConnection, prefix: string): void {
  const figures = new Figures();
  for (const [name, { over, ...signature }] of Object.entries(DEFINITIONS)) {
    // Without special handling, DuckDB does not allow a NULL result.
    const scalar = DuckDBScalarFunction.create({
      name: prefix + name,
      ...signature,
      specialHandling: true,
      mainFunction: () => {},
    });
    duckdb.scalar_function_set_function(scalar.scalar_function, (info, input, output) => {
      try {
        const chunk = new DuckDBDataChunk(input);
        const complete = completeRows(chunk);
        const compute = over(chunk, figures);
        write(output, signature.returnType, chunk.rowCount, (row) =>
          complete[row >> 3] & (1 << (row & 7)) ? compute(row) : null,
        );
      } catch (error) {
        duckdb.scalar_function_set_error(info, messageOf(error));
      }
    });
    connection.registerScalarFunction(scalar);
  }
}
