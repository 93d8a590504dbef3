import { availableParallelism, cpus, totalmem } from 'node:os';
import type { Case, Figure, Measure, Output, Side } from './case.ts';
import { lacking } from './needs.ts';
import { checkAgreement } from './outputs.ts';
import { now } from './program.ts';
import { type Settings, Stage } from './stage.ts';

export interface Summary extends Measure {
  readonly runs: number;
}

export interface PeerResult {
  readonly name: string;
  readonly lacks?: string;
  readonly theirs?: Summary;
  readonly figures?: readonly Figure[];
}

export interface Result {
  readonly name: string;
  readonly machine: string;
  readonly lacks?: string;
  readonly rows?: number;
  readonly ours?: Summary;
  readonly peers: readonly PeerResult[];
}

/** A side runs `runs` times, but starts no more runs once it has taken `seconds`. */
export interface Effort {
  readonly runs: number;
  readonly seconds: number;
}

const MACHINE = `${availableParallelism()} ${process.arch} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The medians, but the highest peak of memory. */
function summarise(measures: readonly Measure[]): Summary {
  return {
    runs: measures.length,
    seconds: median(measures.map(({ seconds }) => seconds)),
    cpuSeconds: median(measures.map(({ cpuSeconds }) => cpuSeconds)),
    peakMegabytes: Math.max(...measures.map(({ peakMegabytes }) => peakMegabytes)),
    figures: measures[0].figures?.map((figure, index) => ({
      ...figure,
      value: median(measures.flatMap(({ figures }) => figures?.[index].value ?? [])),
    })),
  };
}

/** Runs the sides in turn, ours first, so that a slow spell of the machine falls on all. Each one's first run is checked. */
async function alternate(sides: readonly (Side & { readonly name: string })[], effort: Effort): Promise<Summary[]> {
  const tallies = sides.map((side) => ({ side, measures: [] as Measure[], spentMs: 0 }));
  let ours: Output | undefined;
  for (let round = 0; round < effort.runs; round++) {
    for (const tally of tallies) {
      if (tally.spentMs > effort.seconds * 1000) continue;
      const { side, measures } = tally;
      const started = now();
      measures.push(await side.run());
      tally.spentMs += now() - started;
      if (round > 0 || !side.output) continue;
      const output = await side.output();
      ours ??= output;
      checkAgreement(side.name, output, (await side.expected?.()) ?? ours);
    }
  }
  return tallies.map(({ measures }) => summarise(measures));
}

export async function runCase({ name, needs, setUp }: Case, settings: Settings, effort: Effort): Promise<Result> {
  const lacks = lacking(needs);
  if (lacks) return { name, machine: MACHINE, lacks, peers: [] };
  return Stage.use(settings, async (stage) => {
    const trial = await setUp(stage);
    const lacked = new Map(trial.peers.map((peer) => [peer, lacking(peer.needs)]));
    const present = trial.peers.filter((peer) => !lacked.get(peer));
    const [ours, ...others] = await alternate([{ ...trial.ours, name: 'Penstock' }, ...present], effort);
    const peers = trial.peers.map((peer): PeerResult => {
      const theirs: Summary | undefined = others[present.indexOf(peer)];
      return { name: peer.name, lacks: lacked.get(peer), theirs, figures: theirs && peer.compare(ours, theirs) };
    });
    return { name, machine: MACHINE, rows: trial.rows, ours, peers };
  });
}
