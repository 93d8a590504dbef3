import {
  BLOB,
  BOOLEAN,
  blobValue,
  DOUBLE,
  type DuckDBDataChunk,
  type DuckDBType,
  type DuckDBValue,
  LIST,
  listValue,
  VARCHAR,
} from '@duckdb/node-api';
import { bytesAt, dataOf, type Figures } from './figures.ts';
import { flawOf } from './flaws.ts';
import { betweenFigures, betweenPoints, fromPoint } from './globe.ts';
import { counterClockwise } from './planar.ts';
import { parseWkb, simpleParts } from './wkb.ts';

export interface Definition {
  readonly parameterTypes: DuckDBType[];
  readonly returnType: DuckDBType;
  /** Gives what computes a row of this chunk. It is not called on a row with a NULL. */
  over(chunk: DuckDBDataChunk, figures: Figures): (row: number) => DuckDBValue;
}

/** A geometry's WKB, then its x and y if it is a point, or else NaN. */
const LOCATED = [BLOB, DOUBLE, DOUBLE];

function doublesIn(chunk: DuckDBDataChunk, column: number): Float64Array {
  const { buffer, byteOffset } = dataOf(chunk, column, 8);
  return new Float64Array(buffer, byteOffset, chunk.rowCount);
}

/** Stored views call these by name, so a signature must never change. */
export const DEFINITIONS: Readonly<Record<string, Definition>> = {
  flaw: {
    parameterTypes: [BLOB, VARCHAR],
    returnType: VARCHAR,
    over: (chunk) => (row) =>
      flawOf(parseWkb(bytesAt(chunk, 0, row)), String(chunk.getColumnVector(1).getItem(row))) ?? null,
  },
  ccw: {
    parameterTypes: [BLOB],
    returnType: BLOB,
    over: (chunk) => (row) => blobValue(counterClockwise(bytesAt(chunk, 0, row))),
  },
  parts: {
    parameterTypes: [BLOB],
    returnType: LIST(BLOB),
    over: (chunk) => (row) =>
      listValue(simpleParts(parseWkb(bytesAt(chunk, 0, row))).map(({ bytes }) => blobValue(bytes))),
  },
  contains: {
    parameterTypes: [BLOB, ...LOCATED],
    returnType: BOOLEAN,
    over(chunk, figures) {
      const [outer, inner] = [0, 1].map((column) => figures.inColumn(chunk, column));
      const [x, y] = [2, 3].map((column) => doublesIn(chunk, column));
      return (row) =>
        Number.isNaN(x[row]) ? outer(row).contains(inner(row)) : outer(row).containsPoint(x[row], y[row]);
    },
  },
  distance: {
    parameterTypes: [...LOCATED, ...LOCATED, BOOLEAN],
    returnType: DOUBLE,
    over(chunk, figures) {
      const [first, second] = [0, 3].map((column) => figures.inColumn(chunk, column));
      const [x1, y1, x2, y2] = [1, 2, 4, 5].map((column) => doublesIn(chunk, column));
      const onSpheroid = dataOf(chunk, 6, 1);
      return (row) => {
        const a = Number.isNaN(x1[row]) ? first(row) : undefined;
        const b = Number.isNaN(x2[row]) ? second(row) : undefined;
        if (a?.parts.length === 0 || b?.parts.length === 0) return null;
        if ((a || b) && onSpheroid[row]) throw new Error('ST_DISTANCE measures on the spheroid only between points');
        if (a) return b ? betweenFigures(a, b) : fromPoint(x2[row], y2[row], a);
        return b
          ? fromPoint(x1[row], y1[row], b)
          : betweenPoints(x1[row], y1[row], x2[row], y2[row], onSpheroid[row] !== 0);
      };
    },
  },
};
