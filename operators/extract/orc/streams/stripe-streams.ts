import { UnreadableFile } from '../../../../src/core/errors.ts';
import { damaged } from '../damaged.ts';
import type { ColumnLayout, StripeLayout } from '../layout.ts';
import { BitRuns, ByteRuns } from './byte-runs.ts';
import { Chunks, type Unpacker } from './chunks.ts';
import { Cursor } from './cursor.ts';
import { type IntegerKind, IntegerRuns } from './integer-runs.ts';

const MAX_HELD_BYTES = 512 * 1024 * 1024;

interface Stream {
  isAtEnd(): boolean;
}

/** Opens the streams of one stripe, and limits the memory that they take together. A stream that is not listed is empty. */
export class StripeStreams {
  private readonly opened: Stream[] = [];
  private heldBytes = 0;

  constructor(
    readonly layout: StripeLayout,
    private readonly packed: Buffer,
    private readonly unpacker: Unpacker,
  ) {}

  chunks(column: ColumnLayout, kind: number): Chunks {
    const [start, end] = column.streams[kind] ?? [0, 0];
    return this.keep(new Chunks(this.packed.subarray(start, end), this.unpacker, (bytes) => this.hold(bytes)));
  }

  cursor(column: ColumnLayout, kind: number): Cursor {
    return this.keep(new Cursor(this.chunks(column, kind)));
  }

  bytes(column: ColumnLayout, kind: number): ByteRuns {
    return this.keep(new ByteRuns(this.cursor(column, kind)));
  }

  bits(column: ColumnLayout, kind: number, isInverted: boolean): BitRuns {
    return this.keep(new BitRuns(this.cursor(column, kind), isInverted));
  }

  integers(column: ColumnLayout, kind: number, integerKind: IntegerKind): IntegerRuns {
    return this.keep(new IntegerRuns(this.cursor(column, kind), column.hasRunsV2, integerKind));
  }

  /** Counts memory that is kept until the stripe ends. */
  hold(bytes: number): void {
    this.heldBytes += bytes;
    if (this.heldBytes <= MAX_HELD_BYTES) return;
    throw new UnreadableFile(
      `the dictionaries and buffers of a stripe's selected columns take more than ${MAX_HELD_BYTES / 2 ** 20} MiB`,
    );
  }

  /** ORC has no checksums. Values that are left over are often the only sign of damage. */
  checkAllRead(): void {
    if (!this.opened.every((stream) => stream.isAtEnd()))
      throw damaged('a stream has more values than its stripe has rows');
  }

  private keep<Opened extends Stream>(stream: Opened): Opened {
    this.opened.push(stream);
    return stream;
  }
}
