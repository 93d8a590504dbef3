import { lastValueFrom, toArray } from 'rxjs';
import { plural } from '../../core/names.ts';
import type { Source } from '../../core/source.ts';
import { type Checkpoint, NO_RECORDS, type Place } from '../../core/stream.ts';
import type { Graph } from '../../plan/graph.ts';
import { unstored } from '../../runtime/preview.ts';
import type { Comparison } from './comparison.ts';
import type { Outcomes } from './outcomes.ts';
import { sourceWith } from './source-with.ts';

const BOUNDS = /^(start_|end_)/;

/** Compares the latest messages of each partition. The offsets are fixed first, so both definitions read the same. */
export async function compareRecentMessages(comparison: Comparison): Promise<void> {
  const { stored, wanted, definition, limit, resources, report, outcomesOf, warn } = comparison;
  const whole = await sourceWith(definition, BOUNDS);
  const [earliest, latest] = [await placesAt(whole, 'earliest'), await placesAt(whole, 'latest')];
  const lengthOf = (name: string, { position }: Place): number => position - (earliest.get(name)?.position ?? position);
  // The shortest come first, so that what they leave of their shares goes to the others.
  const logs = [...latest].sort((left, right) => lengthOf(...left) - lengthOf(...right));
  const checkpoints = new Map<string, Checkpoint>();
  let [left, older] = [limit, 0];
  for (const [index, [name, end]] of logs.entries()) {
    const taken = Math.min(lengthOf(name, end), Math.floor(left / (logs.length - index)));
    left -= taken;
    older += lengthOf(name, end) - taken;
    const place = { ...end, position: end.position - taken };
    checkpoints.set(name, { horizon: { ...NO_RECORDS, epoch: 0, name, place } });
  }
  if (older > 0) report.note(`${plural(older, 'older offset')}.`);
  if (left === limit) return report.note('Recent input: the source has no messages.');

  const ends = Object.fromEntries(logs.map(([name, { position }]) => [name, position]));
  const source = await sourceWith(definition, BOUNDS, { end_offsets: JSON.stringify(ends) });
  const read = async (graph: Graph): Promise<Outcomes> => {
    const records = unstored({ ...graph, source }, resources, { finite: true, warn }, new Map(checkpoints));
    const spans = await lastValueFrom(records.pipe(toArray()));
    return outcomesOf(
      graph,
      spans.filter(({ part }) => latest.has(part.read.name)),
    );
  };
  report.compare('recent', await read(stored), await read(wanted));
}

async function placesAt(source: Source, value: 'earliest' | 'latest'): Promise<ReadonlyMap<string, Place>> {
  return (await source.locate?.({ kind: 'offsets', value }, { checkpoints: new Map(), note() {} })) ?? new Map();
}
