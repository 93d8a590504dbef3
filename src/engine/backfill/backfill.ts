import { createHash } from 'node:crypto';
import { PenstockError, StatementError } from '../../core/errors.ts';
import { pipelineLabel } from '../../core/pipeline-label.ts';
import { writeName } from '../../core/sql-text.ts';
import { recordCount } from '../../core/stream.ts';
import { backfillSpec } from '../../plan/backfill.ts';
import type { Backfill, StatementOfKind } from '../../sql/statement.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import type { Subject } from '../audit/books.ts';
import type { Engine } from '../engine.ts';
import type { Context } from '../pipeline-statements.ts';
import { PipelineTurns } from '../pipeline-turns.ts';
import type { Mentioned } from '../pipelines.ts';
import { progressOf } from '../progress.ts';
import { namesOf } from './names.ts';
import { checkOverlaps } from './overlaps.ts';
import { endText, rangeOf } from './range.ts';
import { tablesOf } from './tables.ts';

type Request = StatementOfKind<'replay-range'>;

const RANGED_SOURCES = ['filesystem', 's3', 'kafka'];
/** Two backfills that were defined at once would not see that they overlap. */
const defining = new PipelineTurns();

/** Loads a range of a pipeline's source with a batch pipeline of its own, which the same statement finds again. */
export async function backfill(pipeline: Mentioned, request: Request, context: Context): Promise<void> {
  const { engine, follower, signal, show, warn } = context;
  const { pipelines } = engine;
  const named = await defining.take([pipeline], () => define(pipelines.get(pipeline), request, engine));
  const label = pipelineLabel(named);
  const before = progressOf(pipelines.ledgers, pipelines.get(named));
  signal.throwIfAborted();
  await follower.load(named, { errorLimit: request.errorLimit, fileErrors: request.fileErrors }, signal);
  const entry = pipelines.get(named);
  if (entry.status !== 'COMPLETED')
    throw new PenstockError(`Backfill ${label} was stopped. What it loaded stays, and this statement takes the rest.`);
  const after = progressOf(pipelines.ledgers, entry);
  const figures = ['loaded', 'filtered', 'rejected'] as const;
  const earlier = recordCount(before);
  await show({
    columns: ['backfill', ...figures, 'read_earlier'],
    chunks: [[[entry.name, ...figures.map((figure) => after[figure] - before[figure]), earlier]]],
  });
  if (earlier > 0 && earlier === recordCount(after))
    warn(`this range was loaded already. To load it again, delete its rows and run DROP PIPELINE ${label}`);
}

/** Creates the backfill, or gives the one that exists the pipeline's current definition. Its ledger is then the target's. */
async function define(entry: CatalogEntry, request: Request, engine: Engine): Promise<Mentioned> {
  const { pipelines } = engine;
  const { planner } = pipelines;
  const { database, directory } = entry;
  const { at } = request;
  const written = planner.statementOf(entry);
  if (written.backfill || !RANGED_SOURCES.includes(written.spec.source.name))
    throw new StatementError(
      `Pipeline ${entry.name} cannot be backfilled: that takes a pipeline that SQL has defined on files or Kafka, and that is no backfill itself.`,
      at,
    );
  const live: Subject = { engine, entry, graph: await planner.planStored(entry) };
  const { into, identities } = await tablesOf(live, request.into);
  const key = [live.graph.source.fingerprint, endText(request.from), endText(request.to), identities];
  const suffix = `_backfill_${createHash('sha256').update(JSON.stringify(key)).digest('hex').slice(0, 8)}`;
  const candidates = namesOf(entry).map((name) => name + suffix);
  const existing = pipelines.all(database).find((each) => namesOf(each).some((name) => candidates.includes(name)));
  const named = { database, name: existing?.name ?? entry.name + suffix, at };

  const { from, to } = (existing && planner.statementOf(existing).backfill) ?? (await rangeOf(live, request));
  const stored = { pipeline: { name: entry.name, at }, from, to, into };
  const text = `${entry.definition};\n${statementText(stored)}`;
  const isCurrent = existing?.definition === text;
  // The same columns as the pipeline loads, by name. A rollup has yet to add its own to a new table.
  const blocks = planner
    .boundSpecOf(entry)
    .into.map((block, index) => (block.groupBy ? written.spec.into[index] : block));
  const spec = backfillSpec({ ...written.spec, into: blocks }, stored);
  try {
    const graph = await (isCurrent
      ? planner.planStored(existing)
      : planner.plan({ name: named.name, spec, directory }, database));
    // A replacement would take a table that was made again for the old one, and load only the rest of the range.
    const resumed = existing && { id: existing.id, checkpoints: await pipelines.position(named, graph) };
    await checkOverlaps(live, { graph, spec, from, to, resumed }, request.force);
    if (isCurrent) return named;
    const creation = { pipeline: named, spec, text, at, orReplace: existing !== undefined, ifNotExists: false };
    await pipelines.create(named, { kind: 'create-pipeline', ...creation }, { text, directory });
  } catch (error) {
    // Its place is in the pipeline's definition, and not in the statement at hand.
    if (!(error instanceof StatementError)) throw error;
    throw new PenstockError(error.message.replace('START_FILENAME is after END_FILENAME', 'FROM is after TO'));
  }
  return named;
}

function statementText({ pipeline, from, to, into }: Backfill): string {
  const dotted = (name: readonly string[]): string => name.map(writeName).join('.');
  const tables = into.map(({ table, own = table }) => `${dotted(table)} FOR ${dotted(own)}`).join(', ');
  return `REPLAY PIPELINE ${writeName(pipeline.name)} FROM ${endText(from)} TO ${endText(to)} INTO ${tables}`;
}
