import { type Decoder, RESTART } from '../../src/codecs/decoder.ts';
import { allocate, recycle } from '../../src/core/buffers.ts';
import { FileInput } from './file-input.ts';
import type { ReadContext } from './opening.ts';
import { Spill } from './spill.ts';
import { type FileVersion, Interrupted, type OpenFile } from './store.ts';

/** Content up to this size is kept in memory. */
const HELD_BYTES = 32 * 1024 * 1024;
const USUAL_RATIO = 8;
const RESTART_SPACING_BYTES = 256 * 1024;
const RESTARTS_KEPT = 8;
const NOTHING: Uint8Array = new Uint8Array(0);

/** A byte of a file where decoding can start, and how much content lies before it. */
export interface Restart {
  readonly raw: number;
  readonly content: number;
}

type DecodeContext = Pick<ReadContext, 'isWanted' | 'dataDirectory'>;

const FIRST: Restart = { raw: 0, content: 0 };

/** A decoding that is under way. `piece` is the content from `position` on. */
interface Cursor {
  readonly pieces: ReturnType<Decoder>;
  position: number;
  piece: Uint8Array;
}

/**
 * What a file decodes to, as a file. A first pass finds its size and meets any damage, so that
 * nothing is loaded from bytes whose checksum then fails. Only content that there is no room to keep needs a second.
 */
export class DecodedFile implements OpenFile {
  file: FileVersion;
  /** The last few, in order. They hold for the file once it has grown, too. */
  readonly restarts: Restart[];
  private readonly inner: OpenFile;
  private readonly decode: Decoder;
  private readonly context: DecodeContext;
  /** One of these two may have the content from `heldFrom` to its end. */
  private held: Buffer<ArrayBuffer> | undefined;
  private spill: Spill | undefined;
  private heldFrom = 0;
  private cursor: Cursor | undefined;

  constructor(inner: OpenFile, decode: Decoder, restarts: readonly Restart[], context: DecodeContext) {
    this.file = inner.file;
    this.inner = inner;
    this.decode = decode;
    this.restarts = [...restarts];
    this.context = context;
  }

  /** Makes the first pass, over what follows the last known restart. */
  async survey(): Promise<void> {
    const start = this.restarts.at(-1) ?? FIRST;
    const input = new FileInput(this.inner, start.raw);
    let length = 0;
    this.heldFrom = start.content;
    this.held = allocate(Math.min(input.remaining * USUAL_RATIO, HELD_BYTES));
    for await (const piece of this.decode(input)) {
      if (!this.context.isWanted()) throw new Interrupted();
      if (piece === RESTART) this.addRestart({ raw: input.position, content: start.content + length });
      else {
        if (length + piece.length <= HELD_BYTES) this.hold(piece, length);
        else await this.overflow(piece, length);
        length += piece.length;
      }
    }
    this.file = { ...this.inner.file, size: start.content + length };
  }

  async read(into: Uint8Array, position: number): Promise<number> {
    const end = Math.min(position + into.length, this.file.size);
    if (position >= end) return 0;
    if (this.held && position >= this.heldFrom)
      return this.held.copy(into, 0, position - this.heldFrom, end - this.heldFrom);
    if (this.spill && position >= this.heldFrom)
      return this.spill.read(into.subarray(0, end - position), position - this.heldFrom);
    const cursor = await this.cursorBefore(position);
    while (cursor.position < end) {
      if (cursor.piece.length === 0) {
        const { value, done } = await cursor.pieces.next();
        if (done || !this.context.isWanted()) throw new Interrupted();
        if (value !== RESTART) cursor.piece = value;
      }
      const isSkipped = cursor.position < position;
      const count = Math.min(cursor.piece.length, (isSkipped ? position : end) - cursor.position);
      if (!isSkipped) into.set(cursor.piece.subarray(0, count), cursor.position - position);
      cursor.piece = cursor.piece.subarray(count);
      cursor.position += count;
    }
    return end - position;
  }

  isUnchanged(): Promise<boolean> {
    return this.inner.isUnchanged();
  }

  /** Leaves the file below it open. */
  async close(): Promise<void> {
    this.replaceHeld(undefined);
    await this.spill?.close();
    await this.cursor?.pieces.return();
  }

  private async cursorBefore(position: number): Promise<Cursor> {
    const { raw, content } = this.restarts.findLast((restart) => restart.content <= position) ?? FIRST;
    const { cursor } = this;
    if (cursor && cursor.position <= position && cursor.position >= content) return cursor;
    await cursor?.pieces.return();
    this.cursor = { pieces: this.decode(new FileInput(this.inner, raw)), position: content, piece: NOTHING };
    return this.cursor;
  }

  private addRestart(restart: Restart): void {
    const { restarts } = this;
    const [before = FIRST, last] = [restarts.at(-2), restarts.at(-1)];
    if (last && last.content - before.content < RESTART_SPACING_BYTES) restarts.pop();
    if (restarts.push(restart) > RESTARTS_KEPT) restarts.shift();
  }

  private hold(piece: Uint8Array, at: number): void {
    const end = at + piece.length;
    if (this.held && end > this.held.length) {
      const larger = allocate(Math.min(end * 2, HELD_BYTES));
      this.held.copy(larger, 0, 0, at);
      this.replaceHeld(larger);
    }
    this.held?.set(piece, at);
  }

  private async overflow(piece: Uint8Array, at: number): Promise<void> {
    if (this.held) {
      this.spill = new Spill(this.context.dataDirectory);
      await this.spillOn(this.held.subarray(0, at));
      this.replaceHeld(undefined);
    }
    await this.spillOn(piece);
  }

  private async spillOn(bytes: Uint8Array): Promise<void> {
    if (!this.spill || (await this.spill.append(bytes))) return;
    await this.spill.close();
    this.spill = undefined;
  }

  private replaceHeld(held: DecodedFile['held']): void {
    if (this.held) recycle([this.held.buffer]);
    this.held = held;
  }
}
