import { UnreadableFile } from '../../../src/core/errors.ts';

// Thrift's compact protocol, read without a schema, so that what we do not know is written back as it was.

export const Wire = {
  true: 1,
  false: 2,
  byte: 3,
  i16: 4,
  i32: 5,
  i64: 6,
  double: 7,
  binary: 8,
  list: 9,
  struct: 12,
} as const;

/** Binary values and doubles are strings with a character for each byte. */
type Value = number | string | Struct | List;
type List = readonly [type: number, items: readonly Value[]];
export type Member = readonly [type: number, value: Value];
/** By field id. A boolean is its type. */
export type Struct = { readonly [id: number]: Member | undefined };

const MAX_DEPTH = 32;
const LONG_LIST = 15;

export function damaged(what: string): UnreadableFile {
  return new UnreadableFile(`the file is damaged: ${what}`);
}

export class ThriftReader {
  at: number;
  private readonly bytes: Buffer;
  private depth = 0;

  constructor(bytes: Buffer, at = 0) {
    this.bytes = bytes;
    this.at = at;
  }

  /** In place of each item of the list in field `deferred`, it gives where that item starts. */
  struct(deferred?: number): Struct {
    const struct: Record<number, Member> = {};
    for (let id = 0, header = this.byte(); header !== 0; header = this.byte()) {
      const type = header & 15;
      id = header >> 4 === 0 ? this.signed() : id + (header >> 4);
      if (type === Wire.true || type === Wire.false) struct[id] = [type, 0];
      else struct[id] = [type, type === Wire.list && id === deferred ? this.list(true) : this.value(type)];
    }
    return struct;
  }

  private value(type: number): Value {
    if (type >= Wire.i16 && type <= Wire.i64) return this.signed();
    if (type >= Wire.true && type <= Wire.byte) return this.byte();
    if (type === Wire.binary || type === Wire.double)
      return this.bytes.toString('latin1', this.passBytes(type), this.at);
    this.descend(type);
    const value = type === Wire.list ? this.list(false) : this.struct();
    this.depth--;
    return value;
  }

  /** As `value`, but it makes nothing. */
  private skip(type: number): void {
    if (type >= Wire.true && type <= Wire.byte) this.byte();
    else if (type >= Wire.i16 && type <= Wire.i64) this.unsigned();
    else if (type === Wire.binary || type === Wire.double) this.passBytes(type);
    else {
      this.descend(type);
      if (type === Wire.list) {
        const header = this.byte();
        for (let left = this.itemCount(header); left > 0; left--) this.skip(header & 15);
      } else
        for (let header = this.byte(); header !== 0; header = this.byte()) {
          if (header >> 4 === 0) this.unsigned();
          if ((header & 15) !== Wire.true && (header & 15) !== Wire.false) this.skip(header & 15);
        }
      this.depth--;
    }
  }

  private descend(type: number): void {
    if ((type !== Wire.list && type !== Wire.struct) || ++this.depth > MAX_DEPTH)
      throw damaged('its metadata is not Thrift');
  }

  /** Gives their start. */
  private passBytes(type: number): number {
    const length = this.fitting(type === Wire.double ? 8 : this.unsigned());
    this.at += length;
    return this.at - length;
  }

  private list(defers: boolean): List {
    const header = this.byte();
    const items: Value[] = [];
    for (let left = this.itemCount(header); left > 0; left--) {
      items.push(defers ? this.at : this.value(header & 15));
      if (defers) this.skip(header & 15);
    }
    return [header & 15, items];
  }

  private itemCount(header: number): number {
    return this.fitting(header >> 4 === LONG_LIST ? this.unsigned() : header >> 4);
  }

  private fitting(length: number): number {
    if (length > this.bytes.length - this.at) throw damaged('its metadata is cut short');
    return length;
  }

  private byte(): number {
    this.fitting(1);
    return this.bytes[this.at++];
  }

  unsigned(): number {
    for (let value = 0, factor = 1; factor < 2 ** 64; factor *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * factor;
      if (byte < 0x80) return value;
    }
    throw damaged('a number in its metadata is too long');
  }

  signed(): number {
    const value = this.unsigned();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }
}

export function writeStruct(root: Struct): Buffer {
  const bytes: number[] = [];
  const unsigned = (value: number): void => {
    let left = value;
    for (; left >= 0x80; left = Math.floor(left / 128)) bytes.push((left % 128) | 0x80);
    bytes.push(left);
  };
  const signed = (value: number): void => unsigned(value < 0 ? -2 * value - 1 : 2 * value);
  const write = (type: number, value: Value): void => {
    if (type <= Wire.byte) bytes.push(value as number);
    else if (typeof value === 'number') signed(value);
    else if (typeof value === 'string') {
      if (type === Wire.binary) unsigned(value.length);
      for (let index = 0; index < value.length; index++) bytes.push(value.charCodeAt(index));
    } else if (type === Wire.list) {
      const [itemType, items] = value as List;
      bytes.push((LONG_LIST << 4) | itemType);
      unsigned(items.length);
      for (const item of items) write(itemType, item);
    } else {
      for (const [id, member] of Object.entries(value as Struct)) {
        if (!member) continue;
        bytes.push(member[0]);
        signed(Number(id));
        if (member[0] > Wire.false) write(...member);
      }
      bytes.push(0);
    }
  };
  write(Wire.struct, root);
  return Buffer.from(bytes);
}

export function numberIn(struct: Struct | undefined, id: number): number | undefined {
  const value = struct?.[id]?.[1];
  return typeof value === 'number' ? value : undefined;
}

/** A size, a count or a code that must be there. */
export function countIn(struct: Struct | undefined, id: number): number {
  const count = numberIn(struct, id);
  if (count === undefined || count < 0) throw damaged('a size or a count is missing or negative');
  return count;
}

export function textIn(struct: Struct, id: number): string | undefined {
  const member = struct[id];
  return member?.[0] === Wire.binary ? Buffer.from(member[1] as string, 'latin1').toString() : undefined;
}

export function structIn(struct: Struct | undefined, id: number): Struct | undefined {
  const member = struct?.[id];
  return member?.[0] === Wire.struct ? (member[1] as Struct) : undefined;
}

export function listIn<Item extends Value = Struct>(
  struct: Struct,
  id: number,
  type: number = Wire.struct,
): readonly Item[] {
  const member = struct[id];
  const [itemType, items] = member?.[0] === Wire.list ? (member[1] as List) : [];
  return itemType === type ? (items as Item[]) : [];
}

export const i32 = (value: number): Member => [Wire.i32, value];
export const i64 = (value: number): Member => [Wire.i64, value];
export const struct = (value: Struct): Member => [Wire.struct, value];
export const list = (type: number, items: readonly Value[]): Member => [Wire.list, [type, items]];
