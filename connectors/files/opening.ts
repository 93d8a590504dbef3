import type { SourceContext } from '../../src/core/source.ts';
import type { Place } from '../../src/core/stream.ts';
import type { Entry } from './file-ledger.ts';
import type { FileRead } from './file-read.ts';
import type { MarkOrigin } from './mark.ts';
import type { FileOptions } from './options.ts';
import type { OpenFile } from './store.ts';

export interface ReadContext extends Pick<SourceContext, 'credits' | 'reading' | 'dataDirectory'> {
  readonly compression: FileOptions['compression_method'];
  /** False once the run has ended. */
  isWanted(): boolean;
}

/** A stream that is to be read on from `place`. */
export interface Subject {
  readonly entry: Entry;
  readonly place: Place;
  /** The file must still start with what was loaded up to here. Of several targets, one may be past `place`. */
  readonly furthest: Place;
  readonly context: ReadContext;
}

/** A way through a file, from its horizon to where it ended when it was opened. */
export interface Pass {
  /** It has one slice. */
  readonly isBrief: boolean;
  readonly marking?: Pick<MarkOrigin, 'coding' | 'scale'>;
  /** Pays for and emits all of a read, with its end. */
  emit(read: FileRead): Promise<void>;
  /** Frees what it holds, where it is not to be emitted. */
  discard?(): Promise<void>;
}

export type Obstacle =
  /** It is no longer where, or what, it was listed as. */
  | { readonly kind: 'moved' }
  /** It does not start with what was loaded. With `mayBeRefilling`, it may yet come to. */
  | { readonly kind: 'rewritten'; readonly mayBeRefilling: boolean }
  /** Its rows were taken out, and it is as it was then. */
  | { readonly kind: 'retracted' }
  | { readonly kind: 'unreadable'; readonly message: string };

export type Finding =
  | { readonly kind: 'readable'; readonly pass: Pass }
  /** It does not parse. */
  | { readonly kind: 'damaged'; readonly message: string }
  | Obstacle;

/** An open file. Its size is as of `openedAt`, however long it waits for its turn. */
export type Held = { readonly opened: OpenFile; readonly openedAt: number } & (
  | { readonly kind: 'readable'; readonly pass: Pass }
  /** It must be parsed or unpacked, which takes too much memory to be done ahead of its turn. */
  | { readonly kind: 'unexamined'; examine(): Promise<Finding> }
);

export type Opening = Held | Obstacle;
