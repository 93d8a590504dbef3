import { allocate, concatenate } from '../../../src/core/buffers.ts';
import { type ColumnType, entryType } from '../../../src/core/column-type.ts';
import { TEXT_SLOT_BYTES } from '../../../src/core/text-slot.ts';
import { bytesOf, type Vector, widthOf } from '../../../src/core/vector.ts';
import { arenaInts } from './arena.ts';
import type { Input } from './input.ts';
import { NULL, PRESENT } from './states.ts';
import { fillSlots, gatherHeap } from './text-slots.ts';

const LONGEST_WORD_COPY = 96;
/** More keys than this are not compared pair by pair. */
const MOST_COMPARED = 48;
const KEPT_BYTES = 4 * 1024 * 1024;

/**
 * One level of a nested value, which grows as it is filled. Places are written in order, and writing one again
 * drops all that came after it, since a place's text or elements start where those of the place before end.
 */
export abstract class Level {
  protected nulls = new Uint8Array(0);
  /** `stride` for each place, and one more. */
  protected words = new Int32Array(1);
  private readonly stride: number;

  constructor(stride: number) {
    this.stride = stride;
  }

  abstract setNull(index: number): void;

  /** Copies out the first `count` places. */
  pack(count: number): Vector {
    const used = this.nulls.subarray(0, count);
    const vector = { ...this.packValues(count), nulls: used.includes(NULL) ? concatenate([used]) : undefined };
    if (this.nulls.length + this.words.byteLength > KEPT_BYTES) this.resize(0);
    return vector;
  }

  protected abstract packValues(count: number): Vector;

  protected mark(index: number, state: number): void {
    if (index >= this.nulls.length) this.resize(index * 2 + 64);
    this.nulls[index] = state;
  }

  protected copyWords(count: number): Uint8Array<ArrayBuffer> {
    return concatenate([bytesOf(this.words.subarray(0, count))]);
  }

  private resize(capacity: number): void {
    const { nulls, words } = this;
    this.nulls = new Uint8Array(capacity);
    this.words = new Int32Array(capacity * this.stride + 1);
    this.nulls.set(nulls.subarray(0, capacity));
    this.words.set(words.subarray(0, this.words.length));
  }
}

/** Values of 1, 4 or 8 bytes. */
export class FixedLevel extends Level {
  private readonly width: number;

  constructor(width: number) {
    super(Math.ceil(width / 4));
    this.width = width;
  }

  /** Takes the value that a typed column has put at this word of the arena. */
  take(index: number, word: number): void {
    this.set(index, PRESENT, arenaInts[word], arenaInts[word + 1]);
  }

  setNull(index: number): void {
    this.set(index, NULL, 0, 0);
  }

  protected packValues(count: number): Vector {
    const { width, words } = this;
    return { data: width === 1 ? new Uint8Array(words.subarray(0, count)) : this.copyWords((count * width) / 4) };
  }

  private set(index: number, state: number, low: number, high: number): void {
    this.mark(index, state);
    const { words } = this;
    if (this.width < 8) words[index] = low;
    else {
      words[index * 2] = low;
      words[index * 2 + 1] = high;
    }
  }
}

/** Text or bytes, which lie end to end until they are packed. Its words are their offsets. */
export class TextLevel extends Level {
  private readonly isText: boolean;
  private bytes = allocate(0);
  private view = new DataView(this.bytes.buffer);

  constructor(isText: boolean) {
    super(1);
    this.isText = isText;
  }

  set(index: number, input: Input, start: number, end: number): void {
    this.mark(index, PRESENT);
    const offset = this.words[index];
    const length = end - start;
    this.words[index + 1] = offset + length;
    if (offset + length > this.bytes.length) this.reserve((offset + length) * 2, offset);
    if (length > LONGEST_WORD_COPY) input.bytes.copy(this.bytes, offset, start, end);
    else
      for (let at = 0; at < length; at += 4)
        this.view.setInt32(offset + at, input.view.getInt32(start + at, true), true);
  }

  setNull(index: number): void {
    this.mark(index, NULL);
    this.words[index + 1] = this.words[index];
  }

  /** Whether the values from `first` up to `end` all differ. */
  areDistinct(first: number, end: number): boolean {
    const { words, bytes } = this;
    if (end - first > MOST_COMPARED) {
      const seen = new Set<string>();
      for (let index = first; index < end; index++) seen.add(bytes.toString('latin1', words[index], words[index + 1]));
      return seen.size === end - first;
    }
    for (let index = first + 1; index < end; index++) {
      const length = words[index + 1] - words[index];
      for (let other = first; other < index; other++) {
        let left = words[other + 1] - words[other] === length ? length : -1;
        while (left > 0 && bytes[words[index] + left - 1] === bytes[words[other] + left - 1]) left--;
        if (left === 0) return false;
      }
    }
    return true;
  }

  protected packValues(count: number): Vector {
    const { words, bytes } = this;
    const lengths = new Int32Array(count);
    for (let index = 0; index < count; index++) lengths[index] = words[index + 1] - words[index];
    const data = allocate(count * TEXT_SLOT_BYTES);
    const slots = new Int32Array(data.buffer, 0, data.length / 4);
    const longBytes = fillSlots(slots, lengths, bytes);
    const heap = longBytes > 0 ? allocate(longBytes) : undefined;
    if (heap) gatherHeap(slots, count, bytes, heap, this.isText);
    if (bytes.length > KEPT_BYTES) this.reserve(0, 0);
    return { data, heap };
  }

  private reserve(length: number, kept: number): void {
    const { bytes } = this;
    this.bytes = allocate(length);
    this.view = new DataView(this.bytes.buffer);
    bytes.copy(this.bytes, 0, 0, kept);
  }
}

/** Lists, or maps, whose elements are then structs of a key and a value. Its words are their offsets. */
export class ListLevel extends Level {
  readonly elements: Level;

  constructor(elements: Level) {
    super(1);
    this.elements = elements;
  }

  /** Gives the place of the list's first element. */
  open(index: number): number {
    this.mark(index, PRESENT);
    return this.words[index];
  }

  close(index: number, end: number): void {
    this.words[index + 1] = end;
  }

  /** For a map that has been closed. */
  hasDistinctKeys(index: number): boolean {
    const [keys] = (this.elements as StructLevel).members;
    return (keys as TextLevel).areDistinct(this.words[index], this.words[index + 1]);
  }

  setNull(index: number): void {
    this.mark(index, NULL);
    this.close(index, this.words[index]);
  }

  protected packValues(count: number): Vector {
    return { data: this.copyWords(count + 1), children: [this.elements.pack(this.words[count])] };
  }
}

export class StructLevel extends Level {
  readonly members: readonly Level[];

  constructor(members: readonly Level[]) {
    super(0);
    this.members = members;
  }

  open(index: number): void {
    this.mark(index, PRESENT);
  }

  setNull(index: number): void {
    this.mark(index, NULL);
    for (const member of this.members) member.setNull(index);
  }

  protected packValues(count: number): Vector {
    return { data: new Uint8Array(0), children: this.members.map((member) => member.pack(count)) };
  }
}

export function createLevel(storage: ColumnType): Level {
  switch (storage.kind) {
    case 'list':
      return new ListLevel(createLevel(storage.element));
    case 'map':
      return new ListLevel(createLevel(entryType(storage)));
    case 'struct':
      return new StructLevel(storage.fields.map(({ type }) => createLevel(type)));
    case 'text':
    case 'blob':
      return new TextLevel(storage.kind === 'text');
    default:
      return new FixedLevel(widthOf(storage));
  }
}

/** The most that one place of this type takes, besides its text and its elements. */
export function placeBytes(type: ColumnType): number {
  return type.kind === 'struct' ? type.fields.reduce((sum, field) => sum + placeBytes(field.type), 1) : TEXT_SLOT_BYTES;
}
