import { PenstockError } from '../../src/core/errors.ts';
import { parseObject } from '../../src/core/json.ts';
import { partitionName } from '../../src/core/message.ts';
import { suggest } from '../../src/core/names.ts';
import type { PartitionId } from './protocol/requests.ts';

/** A place in a partition, as a user gives it. */
export type Bound = 'earliest' | 'latest' | number | { readonly time: number };

/** Bounds by partition name, topic or partition number, and one for the partitions that are not named. */
export interface Bounds {
  /** The option or clause that gave them. */
  readonly label: string;
  readonly named: ReadonlyMap<string, Bound>;
  readonly others?: Bound;
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?)\s*(Z|[-+]\d\d:\d\d)?)?$/;

function isWord(value: unknown): value is 'earliest' | 'latest' {
  return value === 'earliest' || value === 'latest';
}

export function boundsAtOffsets(label: string, text: string, others?: Bound): Bounds {
  const word = text.toLowerCase();
  if (isWord(word)) return { label, named: new Map(), others: word };
  const entries = Object.entries(parseObject(text) ?? {});
  const isBound = (value: unknown): boolean => isWord(value) || (Number.isSafeInteger(value) && (value as number) >= 0);
  if (entries.length === 0 || !entries.every(([, value]) => isBound(value)))
    throw new PenstockError(
      `${label} takes 'earliest', 'latest' or a JSON object such as '{"0": 120, "orders/1": "latest"}'.`,
    );
  return { label, named: new Map(entries as [string, Bound][]), others };
}

export function boundsAtTime(label: string, text: string): Bounds {
  const [, day, clock = '00:00', zone = 'Z'] = ISO_TIME.exec(text.trim()) ?? [];
  const time = Date.parse(`${day}T${clock}${zone}`);
  // Date.parse takes 30 February for a day in March.
  if (!(time >= 0) || !new Date(day).toISOString().startsWith(day))
    throw new PenstockError(
      `${label} takes a time since 1970, such as '2024-05-01 12:00:00' or '2024-05-01T14:00:00.250+02:00'.`,
    );
  return { label, named: new Map(), others: { time } };
}

/** The keys that may name a partition, the most exact first. */
function keysOf({ topic, partition }: PartitionId): string[] {
  return [partitionName(topic, partition), String(partition), topic];
}

export function boundOf({ named, others }: Bounds, partition: PartitionId): Bound | undefined {
  return (
    keysOf(partition)
      .map((key) => named.get(key))
      .find((bound) => bound !== undefined) ?? others
  );
}

/** Refuses a key that names none of the partitions, and a bare number that could mean several. */
export function checkKeys({ label, named }: Bounds, partitions: readonly PartitionId[]): void {
  const known = new Set(partitions.flatMap(keysOf));
  const topics = new Set(partitions.map(({ topic }) => topic));
  const names = partitions.map((partition) => keysOf(partition)[0]);
  for (const key of named.keys()) {
    if (!known.has(key))
      throw new PenstockError(
        `${label} names ${key}, which is not a partition of this pipeline.${suggest(key, names)}`,
      );
    if (topics.size > 1 && /^\d+$/.test(key))
      throw new PenstockError(`${label} names partition ${key} of no topic. Write it as "topic/${key}".`);
  }
}
