import { loadedSize } from '../core/files.ts';
import { pipelineLabel } from '../core/pipeline-label.ts';
import { addCounts, type Checkpoint, NO_RECORDS } from '../core/stream.ts';
import type { CatalogEntry } from '../state/catalog.ts';
import type { Checkpoints } from '../state/checkpoints.ts';
import type { Ledgers } from '../state/ledgers.ts';
import type { Progress } from './protocol.ts';

const TROUBLED = ['CHANGED', 'FAILED', 'VANISHED'];

export function streamName({ horizon, note }: Checkpoint): string {
  return note?.name ?? horizon?.name ?? '';
}

export function checkpointsOf(ledgers: Ledgers, { id }: CatalogEntry): Iterable<Checkpoint> {
  return ledgers.ifLoaded(id)?.checkpoints.values() ?? [];
}

type Totals = Omit<Progress, 'pipeline'> & { readonly filesFailed: number };

/** A daemon asks every second, and an idle ledger may have a million files. */
const lastTotals = new WeakMap<Checkpoints, { readonly version: number; readonly totals: Totals }>();

export function progressOf(ledgers: Ledgers, entry: CatalogEntry): Progress & Totals {
  const ledger = ledgers.ifLoaded(entry.id);
  const last = ledger && lastTotals.get(ledger);
  const totals = last && last.version === ledger?.version ? last.totals : totalsOf(ledgers, entry);
  if (ledger) lastTotals.set(ledger, { version: ledger.version, totals });
  return { pipeline: pipelineLabel(entry), ...totals };
}

function totalsOf(ledgers: Ledgers, entry: CatalogEntry): Totals {
  let counts = NO_RECORDS;
  const totals = { filesDone: 0, filesFailed: 0, filesTotal: 0, bytesDone: 0, bytesTotal: 0 };
  for (const checkpoint of checkpointsOf(ledgers, entry)) {
    const { horizon, note } = checkpoint;
    const status = note?.status ?? 'LOADED';
    const done = loadedSize(checkpoint);
    const isOver = status === 'LOADED' || TROUBLED.includes(status);
    if (horizon) counts = addCounts(counts, horizon);
    totals.filesTotal++;
    if (isOver) totals[status === 'LOADED' ? 'filesDone' : 'filesFailed']++;
    totals.bytesDone += done;
    totals.bytesTotal += isOver ? done : Math.max(done, note?.size ?? 0);
  }
  const progress = { ...counts, ...totals };
  if (!entry.hasPartitions) return progress;
  const partitions = { count: totals.filesTotal, lag: totals.bytesTotal - totals.bytesDone };
  return { ...progress, filesDone: 0, filesTotal: 0, partitions };
}
