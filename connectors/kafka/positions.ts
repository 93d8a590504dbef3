import { Failure } from '../../src/core/errors.ts';
import { type Seek, seekStatement } from '../../src/core/message.ts';
import type { Ledger } from '../../src/core/source.ts';
import type { Place } from '../../src/core/stream.ts';
import { type Bounds, boundOf, boundsAtOffsets, boundsAtTime, checkKeys } from './bounds.ts';
import type { Cluster, Partition } from './cluster.ts';
import { EARLIEST, LATEST } from './protocol/requests.ts';
import type { Settings } from './settings.ts';

/** A partition, with the offset of its first message and the one after the last that may be read. */
export interface Log extends Partition {
  readonly earliest: number;
  readonly latest: number;
}

export async function logsOf(cluster: Cluster, partitions: readonly Partition[]): Promise<Log[]> {
  const [earliest, latest] = await Promise.all(
    [EARLIEST, LATEST].map((time) => cluster.offsets(partitions, () => time)),
  );
  return partitions.map((each) => ({
    ...each,
    earliest: earliest.get(each.name) as number,
    latest: latest.get(each.name) as number,
  }));
}

export function hasBegun({ checkpoints }: Pick<Ledger, 'checkpoints'>): boolean {
  return [...checkpoints.values()].some(({ horizon }) => horizon);
}

/** The offsets that bounds stand for, by partition name. A partition that they say nothing of is left out. */
export async function offsetsAt(cluster: Cluster, bounds: Bounds, logs: readonly Log[]): Promise<Map<string, number>> {
  const { others } = bounds;
  const byTime = typeof others === 'object' ? await cluster.offsets(logs, () => others.time) : undefined;
  const offsets = new Map<string, number>();
  for (const log of logs) {
    const bound = boundOf(bounds, log);
    if (bound === undefined) continue;
    const offset =
      typeof bound === 'object' ? (byTime?.get(log.name) as number) : typeof bound === 'number' ? bound : log[bound];
    offsets.set(log.name, offset < 0 ? log.latest : offset);
  }
  return offsets;
}

/** The places that bounds stand for. An offset outside its log is refused. */
export async function placesAt(cluster: Cluster, bounds: Bounds, logs: readonly Log[]): Promise<Map<string, Place>> {
  checkKeys(bounds, logs);
  const offsets = await offsetsAt(cluster, bounds, logs);
  const places = new Map<string, Place>();
  for (const log of logs) {
    const { name, earliest, latest } = log;
    const offset = offsets.get(name);
    if (offset === undefined) continue;
    if (typeof boundOf(bounds, log) === 'number' && (offset < earliest || offset > latest))
      throw new Failure(
        'fatal',
        `${bounds.label} puts ${name} at ${offset}, and it can be read from ${earliest} to ${latest}.`,
      );
    places.set(name, placeIn(log, offset));
  }
  return places;
}

export function placeIn({ topicId }: Partition, position: number): Place {
  return { position, line: 1, source: topicId };
}

/** A replay that has reached its end lacks nothing, whatever was deleted since. */
export function neededOf(log: Log, position: number, until: number): Log {
  return position >= until && until < log.earliest ? { ...log, earliest: 0 } : log;
}

/** Fails if a partition no longer continues from a place, so that no message is lost or mistaken in silence. */
export async function checkContinuity(
  cluster: Cluster,
  log: Log,
  { position, source }: Place,
  pipeline: string,
): Promise<void> {
  const { name, topic, topicId, earliest, latest } = log;
  if (source !== undefined && topicId !== undefined && source !== topicId) {
    throw new Failure(
      'fatal',
      `Topic ${topic} was deleted and created again, so the stored offsets mean nothing in it. To load the new topic from its start, run ${seekStatement(pipeline, topic, 'earliest')}.`,
    );
  }
  if (position < earliest) {
    throw new Failure(
      'fatal',
      `Offsets ${position} to ${earliest - 1} of ${name} were deleted before they were loaded, and are lost. To accept that and go on, run ${seekStatement(pipeline, name, 'earliest')}.`,
    );
  }
  if (position <= latest) return;
  // An open transaction holds back `latest`, and not the end of the log.
  const end = (await cluster.offsets([log], () => LATEST, false)).get(name) as number;
  if (position <= end) return;
  throw new Failure(
    'fatal',
    `${name} was loaded up to offset ${position}, and now ends at ${end}: it was cut short, or its topic was created again. To load it from its start, run ${seekStatement(pipeline, name, 'earliest')}.`,
  );
}

/** The places that SET OFFSETS stands for. */
export async function locate(
  cluster: Cluster,
  settings: Settings,
  { kind, value }: Seek,
  ledger: Ledger,
): Promise<Map<string, Place>> {
  const bounds = (kind === 'timestamp' ? boundsAtTime : boundsAtOffsets)('SET OFFSETS', value);
  const logs = await logsOf(cluster, await cluster.partitions());
  const moved = await placesAt(cluster, bounds, logs);
  if (hasBegun(ledger) || moved.size === logs.length) return moved;
  // These are the first horizons, so the other partitions must get theirs now, or they would be taken for new ones.
  return new Map([...(await placesAt(cluster, settings.start, logs)), ...moved]);
}
