import { loadedSize } from '../core/files.ts';
import { type Checkpoint, NO_RECORDS } from '../core/stream.ts';

const TROUBLED = ['CHANGED', 'FAILED', 'VANISHED'];

/** Sums over a pipeline's streams. They follow each change, since a daemon asks every second and a ledger only grows. */
export class Totals {
  loaded = 0;
  filtered = 0;
  rejected = 0;
  filesDone = 0;
  filesFailed = 0;
  filesTotal = 0;
  bytesDone = 0;
  bytesTotal = 0;

  /** Counts a checkpoint in, or with a `sign` of -1, out again. */
  count(checkpoint: Checkpoint | undefined, sign: 1 | -1): void {
    if (!checkpoint) return;
    const { horizon = NO_RECORDS, note } = checkpoint;
    const status = note?.status ?? 'LOADED';
    const done = loadedSize(checkpoint);
    const isOver = status === 'LOADED' || TROUBLED.includes(status);
    this.loaded += sign * horizon.loaded;
    this.filtered += sign * horizon.filtered;
    this.rejected += sign * horizon.rejected;
    this.filesTotal += sign;
    if (isOver) this[status === 'LOADED' ? 'filesDone' : 'filesFailed'] += sign;
    this.bytesDone += sign * done;
    this.bytesTotal += sign * (isOver ? done : Math.max(done, note?.size ?? 0));
  }
}
