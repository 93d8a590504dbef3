import { PenstockError } from '../../core/errors.ts';
import { pipelineLabel } from '../../core/pipeline-label.ts';
import { type Checkpoint, recordCount } from '../../core/stream.ts';
import { tableLabel } from '../../core/target.ts';
import type { Graph } from '../../plan/graph.ts';
import type { PipelineSpec } from '../../sql/statement.ts';
import { booksOf, orFault, type Subject } from '../audit/books.ts';
import { loadersOf } from '../audit/loaders.ts';
import { streamName } from '../progress.ts';
import { namesOf } from './names.ts';
import { type Offsets, offsetsAt, type Range } from './range.ts';

/** A backfill that is about to run. */
interface Wanted extends Range {
  readonly graph: Graph;
  readonly spec: PipelineSpec;
  /** Set if it exists. Its offsets are fixed, but files may have joined its range. */
  readonly resumed?: { readonly id: string; readonly checkpoints: ReadonlyMap<string, Checkpoint> };
}

/** Refuses a backfill that could give a table a record twice, or an old row in place of a newer one. */
export async function checkOverlaps(live: Subject, wanted: Wanted, force: boolean): Promise<void> {
  const { engine, entry } = live;
  const { planner } = engine.pipelines;
  const { graph, spec, resumed } = wanted;
  const listed = await graph.source.files?.list(engine.resources.dataDirectory);
  if (listed?.length === 0 && !resumed)
    throw new PenstockError(`No file in ${graph.source.files?.root} is in the range.`);
  const files = listed && new Set(listed.map(({ name }) => name));
  for (const checkpoint of resumed?.checkpoints.values() ?? [])
    if (checkpoint.horizon) files?.delete(streamName(checkpoint));
  if (resumed && !files?.size) return;

  for (const [index, table] of graph.tables.entries()) {
    const { keyed, onDuplicate } = spec.into[index];
    const loaders = loadersOf(engine, table).filter(({ id }) => id !== resumed?.id);
    if ((keyed || onDuplicate) && !keyed?.version && loaders.length > 0)
      throw new PenstockError(
        `Pipeline ${pipelineLabel(loaders[0])} loads ${tableLabel(table)} too, so its keyed load needs VERSION BY, or an old record could take the place of a newer row.`,
      );
    // With a version a record changes nothing the second time. An update may still depend on the order.
    if (force || (keyed?.version && keyed.action !== 'update')) continue;
    for (const other of loaders) {
      const origin = other.database === entry.database && planner.statementOf(other).backfill?.pipeline.name;
      if (other.id !== entry.id && !(origin && namesOf(entry).includes(origin.toLowerCase()))) continue;
      const subject = other.id === entry.id ? live : { engine, entry: other, graph: await planner.planStored(other) };
      const shared = await (files ? sharedFile(subject, files) : sharedOffsets(subject, wanted));
      if (shared)
        throw new PenstockError(
          `Pipeline ${pipelineLabel(other)} may load, or have loaded, ${shared} into ${tableLabel(table)}, which would then have those rows twice. Choose another range or table. If the table lacks them and will not get them, add FORCE.`,
        );
    }
  }
}

async function sharedFile(other: Subject, files: ReadonlySet<string>): Promise<string | undefined> {
  const { books } = await booksOf(other);
  const fault = books.find(({ sourceFault }) => sourceFault)?.sourceFault;
  if (fault) throw new PenstockError(fault);
  return books
    .flatMap(({ accounts }) => accounts)
    .find((account) => files.has(account.name) && (account.status !== 'EXCLUDED' || recordCount(account) > 0))?.name;
}

async function sharedOffsets(other: Subject, { from, to }: Range): Promise<string | undefined> {
  const { backfill } = other.engine.pipelines.planner.statementOf(other.entry);
  const [starts, ends] = [from, to].map(pinnedOffsets);
  const { books, moves } = await booksOf(other);
  const [ownStarts, ownEnds] = backfill ? [backfill.from, backfill.to].map(pinnedOffsets) : await statedOffsets(other);
  for (const name of Object.keys(starts).filter((each) => !backfill || each in ownEnds)) {
    // A time's offset rises as retention cuts the log, but the records that were read still reach back this far.
    const reach = books
      .flatMap(({ accounts }) => accounts.filter((account) => account.name === name && recordCount(account) > 0))
      .map((account) => account.position - recordCount(account));
    const first = Math.max(starts[name], moves.length > 0 ? 0 : Math.min(ownStarts[name] ?? 0, ...reach));
    const past = Math.min(ends[name], ownEnds[name] ?? Number.POSITIVE_INFINITY);
    if (first < past) return `offsets ${first} to ${past - 1} of ${name}`;
  }
  return undefined;
}

function pinnedOffsets({ value }: Range['from']): Offsets {
  return JSON.parse(value);
}

/** No ledger says where a partition began, so only a definition that was never replaced can tell. */
async function statedOffsets({ engine, entry, graph }: Subject): Promise<[starts: Offsets, ends: Offsets]> {
  const { options } = engine.pipelines.planner.statementOf(entry).spec.source;
  const stated = async (side: 'start' | 'end'): Promise<Offsets> => {
    const option = options.find(({ name }) => name === `${side}_offsets` || name === `${side}_timestamp`);
    const value = String(option?.value);
    if (!option || entry.alteredAt || /latest/i.test(value)) return {};
    const kind = option.name.endsWith('offsets') ? 'offsets' : 'timestamp';
    return (await orFault(offsetsAt(graph.source, { kind, value })))[0] ?? {};
  };
  return [await stated('start'), await stated('end')];
}
