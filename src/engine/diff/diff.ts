import { StatementError } from '../../core/errors.ts';
import { grouped, plural } from '../../core/names.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import type { Graph } from '../../plan/graph.ts';
import { PROGRAM } from '../../plan/programs.ts';
import { checkRollupReplacement } from '../../plan/rollup/guards.ts';
import { isSameSyntax, type PipelineSpec, type StatementOfKind } from '../../sql/statement.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import type { Mentioned } from '../pipelines.ts';
import type { StageContext } from '../stages/execute.ts';
import type { Comparison } from './comparison.ts';
import { type Outcomes, outcomesOf } from './outcomes.ts';
import { compareRecentFiles } from './recent-files.ts';
import { compareRecentMessages } from './recent-messages.ts';
import { keptRecords, readAgain, whyUnreadable } from './rejected.ts';
import { Report } from './report.ts';

const USUAL_RECORDS = 1000;
const MOST_RECORDS = 100_000;

/** Shows what a new definition would change in recent input and in the kept rejected records. It stores nothing. */
export async function diff(
  pipeline: Mentioned,
  { spec: given, limit = USUAL_RECORDS, at }: StatementOfKind<'diff-pipeline'>,
  { engine, script, signal, show, warn }: StageContext,
): Promise<void> {
  if (limit < 1 || limit > MOST_RECORDS)
    throw new StatementError(`DIFF takes a LIMIT from 1 to ${grouped(MOST_RECORDS)}.`, at);
  const { planner } = engine.pipelines;
  const entry = engine.pipelines.get(pipeline);
  const { name, database } = entry;
  const written = planner.statementOf(entry).spec;
  if (written.source.name === PROGRAM)
    throw new StatementError(`Pipeline ${name} is defined in a program's code, which DIFF cannot change.`, at);
  const { source = written.source, format = written.format, into = planner.boundSpecOf(entry).into } = given;
  const spec = { source, format, into };
  const definition = { name, spec, directory: given.source ? script.directory : entry.directory };
  await checkRollupReplacement(written, { ...spec, into: given.into ?? written.into }, () =>
    planner.readsTheSame(entry, definition),
  );
  const [stored, wanted] = [await planner.planStored(entry), await planner.plan(definition, database)];
  if (stored.hasPartitions !== wanted.hasPartitions)
    throw new StatementError('Files and Kafka have no records in common to compare.', source.at);

  const warehouse = engine.warehouse.within(database);
  const report = new Report();
  const warned = new Set<string>();
  const comparison: Comparison = {
    stored,
    wanted,
    definition,
    limit,
    resources: engine.resources,
    report,
    signal,
    outcomesOf: (graph, spans) => outcomesOf(graph, spans, warehouse),
    warn(message) {
      if (!warned.has(message)) warn(message);
      warned.add(message);
    },
  };
  await (wanted.hasPartitions ? compareRecentMessages : compareRecentFiles)(comparison);
  signal.throwIfAborted();
  await compareRejected(entry, warehouse, comparison);
  if (!isSameSyntax(source, written.source) || stored.source.fingerprint !== wanted.source.fingerprint)
    report.note('Which records the two sources hold, and how they are unpacked: both definitions read the new one.');
  noteTables([...written.into, ...into], report);
  for (const result of report.results()) await show(result);
}

async function compareRejected(entry: CatalogEntry, warehouse: SqlEngine, comparison: Comparison): Promise<void> {
  const { stored, wanted, limit, resources, report } = comparison;
  const obstacle = whyUnreadable(stored, stored) ?? whyUnreadable(wanted, stored);
  const { count, records } = await keptRecords(entry, obstacle ? 0 : limit, warehouse);
  const leaveOut = (some: number, reason: string): void => {
    if (some > 0) report.note(`${plural(some, 'rejected record')}: ${reason}.`);
  };
  leaveOut(count - records.length, obstacle ?? 'beyond the limit, or with no bytes');
  if (records.length === 0) return;

  const read = async (graph: Graph): Promise<Outcomes> =>
    comparison.outcomesOf(graph, await readAgain(graph, records, stored.source.files?.root ?? '', resources));
  const [before, after] = [await read(stored), await read(wanted)];
  const isRejected = ([key]: readonly [string, unknown]): boolean => before.get(key)?.rejection !== undefined;
  const [old, fresh] = [before, after].map((outcomes) => new Map([...outcomes].filter(isRejected)));
  leaveOut(records.length - old.size, 'a table or an earlier definition rejected them, and the stored one does not');
  report.compare('rejected', old, fresh);
}

function noteTables(blocks: PipelineSpec['into'], report: Report): void {
  if (blocks.some(({ keyed, onDuplicate }) => keyed || onDuplicate))
    report.note('What a keyed load does to stored rows: only the rows that it is given are compared.');
  if (blocks.some(({ groupBy }) => groupBy))
    report.note("A rollup's aggregates: only the group that each record is counted in is compared.");
  report.note('Keys, CHECK constraints, and all else that only a target can refuse.');
}
