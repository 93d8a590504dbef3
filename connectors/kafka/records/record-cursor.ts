/** Where a key, a value or a header's part is. A null one has the length -1. */
export interface Extent {
  readonly start: number;
  readonly length: number;
}

/** Walks the records of a batch in place. It throws where a length does not fit its record. */
export class RecordCursor {
  readonly bytes: Uint8Array;
  /** The next record. */
  at = 0;
  timestampDelta = 0;
  offsetDelta = 0;
  keyStart = 0;
  keyLength = 0;
  valueStart = 0;
  valueLength = 0;
  private headersStart = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  /** Reads the record at `at`, which must end by `limit`. */
  next(limit: number): void {
    const length = this.varint();
    const end = this.at + length;
    this.at++; // attributes
    this.timestampDelta = this.varint();
    this.offsetDelta = this.varint();
    this.keyLength = this.varint();
    this.keyStart = this.at;
    if (this.keyLength > 0) this.at += this.keyLength;
    this.valueLength = this.varint();
    this.valueStart = this.at;
    this.headersStart = this.valueLength > 0 ? this.at + this.valueLength : this.at;
    if (!(this.headersStart < end && end <= limit && this.keyLength >= -1 && this.valueLength >= -1)) throw damaged();
    this.at = end;
  }

  /** The headers of the record last read. */
  headers(): { readonly name: Extent; readonly value: Extent }[] {
    const end = this.at;
    const extent = (): Extent => {
      const length = this.varint();
      const start = this.at;
      this.at += Math.max(0, length);
      if (length < -1 || !(this.at <= end)) throw damaged();
      return { start, length };
    };
    const headers = [];
    this.at = this.headersStart;
    for (let left = this.varint(); left > 0; left--) headers.push({ name: extent(), value: extent() });
    this.at = end;
    return headers;
  }

  /** A zigzag varint. The first four bytes stay in small integers, and nearly all values end there. */
  private varint(): number {
    const { bytes } = this;
    let value = 0;
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = bytes[this.at++];
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return (value >>> 1) ^ -(value & 1);
    }
    let half = value >>> 1;
    for (let shift = 27; shift < 69; shift += 7) {
      const byte = bytes[this.at++];
      half += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return value & 1 ? -half - 1 : half;
    }
    throw damaged();
  }
}

export function damaged(): Error {
  return new Error('the lengths of its records do not add up');
}
