import { pipelineLabel } from '../core/pipeline-label.ts';
import type { Checkpoint } from '../core/stream.ts';
import type { CatalogEntry } from '../state/catalog.ts';
import type { Ledgers } from '../state/ledgers.ts';
import { Totals } from '../state/totals.ts';
import type { Progress } from './protocol.ts';

export function streamName({ horizon, note }: Checkpoint): string {
  return note?.name ?? horizon?.name ?? '';
}

export function checkpointsOf(ledgers: Ledgers, { id }: CatalogEntry): Iterable<Checkpoint> {
  return ledgers.ifLoaded(id)?.checkpoints.values() ?? [];
}

export function progressOf(ledgers: Ledgers, entry: CatalogEntry): Progress & Pick<Totals, 'filesFailed'> {
  const progress = { pipeline: pipelineLabel(entry), ...(ledgers.ifLoaded(entry.id)?.totals ?? new Totals()) };
  if (!entry.hasPartitions) return progress;
  const partitions = { count: progress.filesTotal, lag: progress.bytesTotal - progress.bytesDone };
  return { ...progress, filesDone: 0, filesTotal: 0, partitions };
}
