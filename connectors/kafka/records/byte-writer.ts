/** Some of an array's bytes. Null has the length -1. */
export interface Slice {
  bytes: Uint8Array;
  start: number;
  length: number;
}

export const NULL_SLICE: Slice = { bytes: new Uint8Array(0), start: 0, length: -1 };

export function sliceOf(value: string | Uint8Array | undefined): Slice {
  if (value === undefined) return NULL_SLICE;
  const bytes = typeof value === 'string' ? Buffer.from(value) : value;
  return { bytes, start: 0, length: bytes.length };
}

export const LONGEST_VARINT = 10;
/** Below this, a loop is quicker than making a view to copy from. */
const SHORT_BYTES = 48;

export function varintSize(value: number): number {
  let size = 1;
  for (let rest = value < 0 ? -2 * value - 1 : 2 * value; rest >= 0x80; rest /= 0x80) size++;
  return size;
}

/** A buffer that grows, and is the slice of what was written. Kafka's records and Avro have the same varints. */
export class ByteWriter implements Slice {
  bytes = new Uint8Array(256);
  start = 0;
  length = 0;

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  /** A zigzag varint of a safe integer. */
  varint(value: number): void {
    if (value >= 0 && value < 0x40) this.byte(value * 2);
    else this.long(value | 0, Math.floor(value / 2 ** 32));
  }

  /** The same of 64 bits, from their signed halves. */
  long(low: number, high: number): void {
    this.reserve(LONGEST_VARINT);
    const { bytes } = this;
    const sign = high >> 31;
    let upper = ((high << 1) | (low >>> 31)) ^ sign;
    let lower = (low << 1) ^ sign;
    while (upper !== 0 || lower >>> 7 !== 0) {
      bytes[this.length++] = lower | 0x80;
      lower = (lower >>> 7) | (upper << 25);
      upper >>>= 7;
    }
    bytes[this.length++] = lower;
  }

  copy(from: Uint8Array, start: number, count: number): void {
    this.reserve(count);
    const { bytes, length } = this;
    if (count >= SHORT_BYTES) bytes.set(new Uint8Array(from.buffer, from.byteOffset + start, count), length);
    else for (let index = 0; index < count; index++) bytes[length + index] = from[start + index];
    this.length += count;
  }

  /** A slice after its length. */
  sized({ bytes, start, length }: Slice): void {
    this.varint(length);
    if (length > 0) this.copy(bytes, start, length);
  }

  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const grown = new Uint8Array(Buffer.allocUnsafeSlow(Math.max(this.length + count, this.bytes.length * 2)).buffer);
    grown.set(this.bytes.subarray(0, this.length));
    this.bytes = grown;
  }
}
