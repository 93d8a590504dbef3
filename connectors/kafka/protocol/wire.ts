// Kafka's primitive types. From some version on, each request is "flexible": its lengths are
// varints, one more than the length, and each of its structures ends with tagged fields.

const UUID_BYTES = 16;
export const NO_UUID = '0'.repeat(UUID_BYTES * 2);

export function int64At(view: DataView, at: number): number {
  return view.getInt32(at) * 2 ** 32 + view.getUint32(at + 4);
}

export class WireWriter {
  private readonly isFlexible: boolean;
  private readonly done: Uint8Array[] = [];
  private readonly bytes: number[] = [];

  constructor(isFlexible: boolean) {
    this.isFlexible = isFlexible;
  }

  int8(value: number): this {
    this.bytes.push(value & 0xff);
    return this;
  }

  int16(value: number): this {
    return this.int8(value >> 8).int8(value);
  }

  int32(value: number): this {
    return this.int16(value >> 16).int16(value);
  }

  int64(value: number): this {
    return this.int32(Math.floor(value / 2 ** 32)).int32(value);
  }

  id64(id: string): this {
    return this.int32(Number(BigInt(id) >> 32n)).int32(Number(BigInt.asIntN(32, BigInt(id))));
  }

  /** Bytes that may be many. They are not copied until `finish`. */
  blob(pieces: readonly Uint8Array[]): this {
    const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
    if (this.isFlexible) this.varint(length + 1);
    else this.int32(length);
    this.done.push(Buffer.from(this.bytes.splice(0)), ...pieces);
    return this;
  }

  uuid(hex: string): this {
    return this.raw(Buffer.from(hex, 'hex'));
  }

  string(text: string): this {
    const bytes = Buffer.from(text);
    return (this.isFlexible ? this.varint(bytes.length + 1) : this.int16(bytes.length)).raw(bytes);
  }

  /** An array of structures, or null. */
  array<Item>(items: readonly Item[] | null, write: (item: Item) => unknown): this {
    const count = items?.length ?? -1;
    if (this.isFlexible) this.varint(count + 1);
    else this.int32(count);
    for (const item of items ?? []) {
      write(item);
      this.tags();
    }
    return this;
  }

  tags(): this {
    return this.isFlexible ? this.int8(0) : this;
  }

  finish(): Buffer {
    return Buffer.concat([...this.done, Buffer.from(this.bytes)]);
  }

  private varint(value: number): this {
    return value < 0x80 ? this.int8(value) : this.int8(value | 0x80).varint(value >>> 7);
  }

  private raw(bytes: Uint8Array): this {
    for (const byte of bytes) this.bytes.push(byte);
    return this;
  }
}

/** Throws a RangeError where a value or a count goes past the end. */
export class WireReader {
  private readonly isFlexible: boolean;
  private readonly source: Buffer;
  private readonly view: DataView;
  private at = 0;

  constructor(source: Buffer, isFlexible: boolean) {
    this.source = source;
    this.view = new DataView(source.buffer, source.byteOffset, source.length);
    this.isFlexible = isFlexible;
  }

  /** Passes over bytes, and gives where they start. */
  skip(length: number): number {
    if (length < 0 || length > this.source.length - this.at) throw new RangeError('the answer ends early');
    this.at += length;
    return this.at - length;
  }

  int8(): number {
    return this.view.getInt8(this.skip(1));
  }

  int16(): number {
    return this.view.getInt16(this.skip(2));
  }

  int32(): number {
    return this.view.getInt32(this.skip(4));
  }

  int64(): number {
    return int64At(this.view, this.skip(8));
  }

  /** An id that need not fit a number. */
  id64(): string {
    return String(this.view.getBigInt64(this.skip(8)));
  }

  uuid(): string {
    return this.take(UUID_BYTES).toString('hex');
  }

  /** Null is read as empty, here and in the other things that have a length. */
  string(): string {
    return this.take(Math.max(0, this.isFlexible ? this.varint() - 1 : this.int16())).toString();
  }

  bytes(): Buffer {
    return this.take(this.count());
  }

  skipInt32s(): void {
    this.skip(this.count() * 4);
  }

  /** An array of structures. */
  array<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    for (let left = this.count(); left > 0; left--) {
      items.push(read());
      this.tags();
    }
    return items;
  }

  tags(): void {
    for (let left = this.isFlexible ? this.varint() : 0; left > 0; left--) {
      this.varint();
      this.skip(this.varint());
    }
  }

  private count(): number {
    return Math.max(0, this.isFlexible ? this.varint() - 1 : this.int32());
  }

  private varint(): number {
    let value = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.int8();
      value += (byte & 0x7f) * 2 ** shift;
      if (byte >= 0) return value;
    }
    throw new RangeError('a length is too long');
  }

  private take(length: number): Buffer {
    return this.source.subarray(this.skip(length), this.at);
  }
}
