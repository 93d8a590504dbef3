import type { DuckDBMaterializedResult } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import type { ColumnType } from '../../src/core/column-type.ts';
import type { Json } from '../../src/core/json.ts';
import type { Vector } from '../../src/core/vector.ts';
import { readVector } from './read-vectors.ts';
import { toColumnType } from './types.ts';
import { toJson } from './values.ts';

interface Columns {
  readonly count: number;
  readonly columns: readonly { readonly type: ColumnType; readonly values: Vector | Json[] }[];
}

/** A result's chunks. A column is a vector where `takesVector` says so, and otherwise JSON, which is far slower. */
export function* readColumns(
  result: DuckDBMaterializedResult,
  takesVector: (type: ColumnType) => boolean,
): Iterable<Columns> {
  try {
    const types = result.columnTypes().map(toColumnType);
    for (let index = 0; index < result.chunkCount; index++) {
      const chunk = result.getChunk(index);
      const count = chunk.rowCount;
      const columns = types.map((type, column) => ({
        type,
        values: takesVector(type)
          ? readVector(duckdb.data_chunk_get_vector(chunk.chunk, column), type, { size: count })
          : chunk.convertColumnValues(column, toJson),
      }));
      chunk.reset();
      yield { count, columns };
    }
  } finally {
    result.closeSync();
  }
}
