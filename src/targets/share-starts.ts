import { lowestHorizons } from '../core/stream.ts';
import type { TargetWriter } from '../core/target.ts';

/**
 * Gives every target the start of a partition that only some have stored. Once those had loaded records, the
 * start would be worked out again for the others, and `latest` would be later. Says whether it wrote any.
 */
export async function shareStarts(writers: readonly TargetWriter[]): Promise<boolean> {
  const starts = [...lowestHorizons(writers.map(({ horizons }) => horizons))];
  let hasWritten = false;
  for (const writer of writers) {
    const advances = starts
      .filter(([streamId]) => !writer.horizons.has(streamId))
      .map(([streamId, start]) => ({ streamId, from: undefined, to: { ...start, epoch: writer.epoch } }));
    if (advances.length === 0) continue;
    await writer.commit({ rows: [], rejected: [], advances });
    hasWritten = true;
  }
  return hasWritten;
}
