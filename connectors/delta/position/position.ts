import type { PipelineRecord } from '../../../src/core/destination.ts';
import type { Horizon } from '../../../src/core/stream.ts';

/** By stream id. Null forgets what a layer below has. */
export type Changes = ReadonlyMap<string, Horizon | null>;

export interface Layer {
  /** The id of the position file that has it. */
  readonly id: number;
  readonly changes: Changes;
}

/** What a table keeps of a pipeline. Its horizons are in layers, each less than half the size of the one below. */
export interface Position {
  readonly record?: PipelineRecord;
  readonly layers: readonly Layer[];
}

export const NO_POSITION: Position = { layers: [] };

/**
 * The changes become the top layer, and take in the layers that are not much larger. So a commit rewrites
 * few horizons on average however many there are, and a position is read from few files.
 */
export function stacked(layers: readonly Layer[], changes: Changes): { below: Layer[]; top: Changes } {
  const below = [...layers];
  let top = changes;
  while (below.length > 0 && below[below.length - 1].changes.size <= 2 * top.size)
    top = new Map([...(below.pop() as Layer).changes, ...top]);
  return { below, top: below.length > 0 ? top : new Map([...top].filter(([, horizon]) => horizon)) };
}

export function horizonIn({ layers }: Position, streamId: string): Horizon | undefined {
  return layers.findLast(({ changes }) => changes.has(streamId))?.changes.get(streamId) ?? undefined;
}

export function horizonsOf({ layers }: Position): Map<string, Horizon> {
  const horizons = new Map<string, Horizon>();
  for (const { changes } of layers)
    for (const [streamId, horizon] of changes)
      if (horizon) horizons.set(streamId, horizon);
      else horizons.delete(streamId);
  return horizons;
}
