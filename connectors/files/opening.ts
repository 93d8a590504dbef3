import type { SourceContext } from '../../src/core/source.ts';
import type { FileRead } from './file-read.ts';
import type { OpenFile } from './store.ts';

export type ReadContext = Pick<SourceContext, 'credits' | 'reading'>;

/** A way through a file, from its horizon to where it ended when it was opened. */
export interface Pass {
  /** It has one slice. */
  readonly isBrief: boolean;
  /** Pays for and emits all of a read, with its end. */
  emit(read: FileRead): Promise<void>;
}

export type Obstacle =
  /** It is no longer where, or what, it was listed as. */
  | { readonly kind: 'moved' }
  /** It does not start with what was loaded. With `mayBeRefilling`, it may yet come to. */
  | { readonly kind: 'rewritten'; readonly mayBeRefilling: boolean }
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
