import type { DuckDBBlobValue, DuckDBDataChunk } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { Figure } from './planar.ts';

/** Of WKB. An indexed polygon takes some ten times its size. */
const KEPT_BYTES = 8 << 20;
const INLINE_BYTES = 12;

/** Parsed figures by their content, so that a join parses each polygon once. */
export class Figures {
  private readonly kept = new Map<string, Figure>();
  private keptBytes = 0;

  /** Gives the figure in each row of a BLOB column. Rows that point at the same bytes are fetched once. */
  inColumn(chunk: DuckDBDataChunk, column: number): (row: number) => Figure {
    const { buffer, byteOffset } = dataOf(chunk, column, 16);
    // A slot is a length, a prefix and a pointer, unless the bytes fit in it.
    const slots = new Uint32Array(buffer, byteOffset, chunk.rowCount * 4);
    const fetch = (row: number): Figure => this.parse(bytesAt(chunk, column, row));
    const byAddress = new Map<number, Figure>();
    let lastAddress = -1;
    let last: Figure;
    return (row) => {
      if (slots[row * 4] <= INLINE_BYTES) return fetch(row);
      const address = slots[row * 4 + 2] + (slots[row * 4 + 3] & 0xffff) * 2 ** 32;
      if (address === lastAddress) return last;
      last = byAddress.get(address) ?? fetch(row);
      lastAddress = address;
      byAddress.set(address, last);
      return last;
    };
  }

  private parse(wkb: Uint8Array): Figure {
    const key = Buffer.from(wkb.buffer, wkb.byteOffset, wkb.length).toString('latin1');
    const known = this.kept.get(key);
    if (known) return known;
    const figure = new Figure(new Uint8Array(wkb));
    // Once full it starts afresh. A small figure costs more than its bytes.
    if (this.keptBytes > KEPT_BYTES) {
      this.kept.clear();
      this.keptBytes = 0;
    }
    this.kept.set(key, figure);
    this.keptBytes += wkb.length + 100;
    return figure;
  }
}

export function bytesAt(chunk: DuckDBDataChunk, column: number, row: number): Uint8Array {
  return (chunk.getColumnVector(column).getItem(row) as DuckDBBlobValue).bytes;
}

export function dataOf(chunk: DuckDBDataChunk, column: number, width: number): Uint8Array {
  return duckdb.vector_get_data(duckdb.data_chunk_get_vector(chunk.chunk, column), chunk.rowCount * width);
}
