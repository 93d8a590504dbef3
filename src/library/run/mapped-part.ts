import type { Derived } from '../../../operators/transform/user/derived.ts';
import type { Rows } from '../../../operators/transform/user/read-rows.ts';
import { recycle } from '../../core/buffers.ts';
import type { Part, Span } from '../../core/part.ts';
import type { StreamRead } from '../../core/source.ts';
import type { Place } from '../../core/stream.ts';
import type { BoundBranch, Segment } from '../plan/bind-branch.ts';

/** What user code has made of some consecutive records. Several parts may share it. */
export interface Window {
  readonly derived: Map<Segment, Derived>;
  /** The rows for a program that looks at them. */
  collected?: Rows;
  /** Set in place of any rows: why the records' file cannot be loaded from here on. */
  damage?: string;
}

export interface Mapped extends Span {
  readonly branch: BoundBranch;
  readonly read: StreamRead;
  readonly records: Part['records'];
  readonly window: Window;
  /** The window's number for the first record. */
  readonly offset: number;
  /** The window's memory, which its last part has. */
  readonly buffers: readonly ArrayBuffer[];
}

export const sizeOf = (buffers: readonly ArrayBuffer[]): number =>
  buffers.reduce((sum, { byteLength }) => sum + byteLength, 0);

/**
 * Some records of a part, with the rows that user code has made of them. Those are kept until they are
 * committed, so no search for a refused row, and no second target, runs that code again.
 */
export class MappedPart implements Part {
  readonly kind = 'part';
  readonly mapped: Mapped;
  readonly read: StreamRead;
  readonly records: Part['records'];
  readonly encoded: Part['encoded'];
  readonly schema: string | undefined;
  readonly weight: number;
  readonly outcome: Part['outcome'];
  readonly isAnchored: boolean | undefined;
  private readonly isLast: boolean;
  private readonly onFree: (bytes: number) => void;

  constructor(mapped: Mapped, onFree: (bytes: number) => void) {
    const { part, from, to, branch, buffers } = mapped;
    this.mapped = mapped;
    this.read = mapped.read;
    this.records = mapped.records;
    this.encoded = branch.root.blocks.length > 0 ? part.encoded : undefined;
    this.schema = from < to ? `${branch.key} ${part.schema}` : undefined;
    this.isLast = to === part.records.count;
    this.weight = sizeOf(buffers) + (this.isLast ? part.weight : 0);
    this.outcome = this.isLast ? part.outcome : undefined;
    this.isAnchored = part.isAnchored;
    this.onFree = onFree;
  }

  placeBefore(row: number): Place {
    return this.mapped.part.placeBefore(this.mapped.from + row);
  }

  positionOf(row: number): number {
    return this.mapped.part.positionOf(this.mapped.from + row);
  }

  recordNumber(row: number): number {
    return this.mapped.part.recordNumber(this.mapped.from + row);
  }

  original(row: number): ReturnType<Part['original']> {
    return this.mapped.part.original(this.mapped.from + row);
  }

  /** SQL on the records themselves is given the part that they were cut from. */
  metadata(): null {
    return null;
  }

  free(): void {
    const { part, buffers } = this.mapped;
    this.onFree(sizeOf(buffers));
    recycle(buffers);
    if (this.isLast) part.free();
  }
}
