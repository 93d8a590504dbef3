import { randomUUID } from 'node:crypto';
import { PenstockError } from '../core/errors.ts';
import type { Seek } from '../core/message.ts';
import type { Source } from '../core/source.ts';
import type { Reposition, Target } from '../core/target.ts';
import { announce } from '../runtime/commit-steps.ts';
import type { Catalog, CatalogEntry } from '../state/catalog.ts';
import type { Checkpoints } from '../state/checkpoints.ts';

interface Stores {
  readonly catalog: Catalog;
  readonly target: Target;
}

/** Moves a stopped pipeline. The offsets are found first and then synced, so a restart needs no broker to finish. */
export async function reposition(
  stores: Stores,
  entry: CatalogEntry,
  checkpoints: Checkpoints,
  source: Source,
  seek: Seek,
): Promise<void> {
  if (!source.locate) throw new PenstockError(`Pipeline ${entry.name} reads files, which have no offsets.`);
  const places = await source.locate(seek, checkpoints);
  const intended = { ...entry, reposition: { id: randomUUID(), places: [...places] } };
  await stores.catalog.put(intended);
  announce(entry.name, 'intended');
  await completeReposition(stores, intended, checkpoints);
}

export async function completeReposition(
  { catalog, target }: Stores,
  entry: CatalogEntry,
  checkpoints: Checkpoints,
): Promise<void> {
  const horizons = await target.reposition(entry.id, entry.reposition as Reposition);
  announce(entry.name, 'repositioned');
  await checkpoints.reconcile(horizons);
  await catalog.put({ ...entry, reposition: undefined });
}
