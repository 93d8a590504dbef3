import { PbfReader } from 'pbf';
import { bufferOf } from '../../../../src/core/vector.ts';
import { damaged } from '../damaged.ts';

const VARINT = 0;
const LENGTH_DELIMITED = 2;
const MAX_VALUES = 1_000_000;
const NO_BYTES = new Uint8Array(0);

type Value = number | Uint8Array;

/** A protobuf message, whose fields are asked for by number. One that is absent has protobuf's default. */
export class Message {
  private readonly fields = new Map<number, Value[]>();

  /** `what` names it in an error. */
  constructor(
    bytes: Uint8Array,
    private readonly what: string,
  ) {
    this.readAll(bytes, (reader) => {
      const tag = reader.readVarint();
      const field = tag >>> 3;
      const wireType = tag & 7;
      if (field === 0) throw this.malformed();
      if (wireType !== VARINT && wireType !== LENGTH_DELIMITED) return reader.skip(wireType);
      const values = this.fields.get(field) ?? [];
      values.push(wireType === VARINT ? reader.readVarint() : reader.readBytes());
      this.fields.set(field, values);
    });
  }

  has(field: number): boolean {
    return this.fields.has(field);
  }

  number(field: number): number {
    return this.numbers(field).at(-1) ?? 0;
  }

  /** Packed or not. */
  numbers(field: number): number[] {
    const numbers: number[] = [];
    for (const value of this.fields.get(field) ?? []) {
      if (typeof value === 'number') numbers.push(value);
      else this.readAll(value, (reader) => numbers.push(reader.readVarint()));
      if (numbers.length > MAX_VALUES) throw this.malformed();
    }
    return numbers;
  }

  text(field: number): string {
    return this.texts(field).at(-1) ?? '';
  }

  texts(field: number): string[] {
    return this.bytes(field).map((bytes) => bufferOf(bytes).toString());
  }

  message(field: number, index = 0): Message {
    return new Message(this.bytes(field)[index] ?? NO_BYTES, this.what);
  }

  /** Each is parsed as it is reached, so that a long list is never held whole. */
  *messages(field: number): Generator<Message, void> {
    for (const bytes of this.bytes(field)) yield new Message(bytes, this.what);
  }

  private bytes(field: number): Uint8Array[] {
    return (this.fields.get(field) ?? []).map((value) => {
      if (typeof value === 'number') throw this.malformed();
      return value;
    });
  }

  private readAll(bytes: Uint8Array, readOne: (reader: PbfReader) => void): void {
    const reader = new PbfReader(bytes);
    try {
      for (let count = 0; count < MAX_VALUES && reader.pos < bytes.length; count++) readOne(reader);
    } catch {
      throw this.malformed();
    }
    if (reader.pos !== bytes.length) throw this.malformed();
  }

  private malformed(): Error {
    return damaged(`${this.what} is malformed`);
  }
}
