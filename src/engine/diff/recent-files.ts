import { isTransient, messageOf } from '../../core/errors.ts';
import type { FileAccess, FileVersion } from '../../core/files.ts';
import { plural } from '../../core/names.ts';
import type { Source } from '../../core/source.ts';
import type { Graph } from '../../plan/graph.ts';
import { firstRecords } from '../../runtime/preview.ts';
import type { Comparison } from './comparison.ts';
import type { Outcomes } from './outcomes.ts';
import { sourceWith } from './source-with.ts';

const MOST_FILES = 20;
/** The options that choose among files. */
const CHOOSING = /^(filter|name_prefix|object_key|start_|end_|sort_|path_timestamp)/;

interface Reading {
  readonly outcomes: Outcomes;
  readonly failure?: string;
}

/** Compares the first records of the newest files. */
export async function compareRecentFiles(comparison: Comparison): Promise<void> {
  const { wanted, limit, resources, report, signal } = comparison;
  const access = wanted.source.files;
  if (!access) return void (await compareFile(wanted.source, 'the text', limit, comparison));
  const listed = await access.list(resources.dataDirectory);
  const files = listed.toReversed().sort((left, right) => right.modified - left.modified);
  let [left, read] = [limit, 0];
  for (; read < Math.min(files.length, MOST_FILES) && left > 0; read++) {
    signal.throwIfAborted();
    left -= await compareFile(await sourceOf(files[read], access, comparison), files[read].name, left, comparison);
  }
  if (files.length === 0) report.note('Recent input: the source has no files.');
  if (read < files.length) report.note(`${plural(files.length - read, 'older file')}.`);
}

/** A local file may grow while it is read, which a source of given versions refuses. */
async function sourceOf(file: FileVersion, access: FileAccess, { definition }: Comparison): Promise<Source> {
  return definition.spec.source.name === 'filesystem'
    ? sourceWith(definition, CHOOSING, { object_key: [file.name] })
    : access.only([file]);
}

/** Gives the number of records that it took. */
async function compareFile(source: Source, name: string, limit: number, comparison: Comparison): Promise<number> {
  const { stored, wanted, report } = comparison;
  // One more shows whether the file goes on.
  const before = await read({ ...stored, source }, limit + 1, comparison);
  const after = await read({ ...wanted, source }, limit + 1, comparison);
  if (before.failure && after.failure) report.note(`${name}, which neither definition reads: ${after.failure}`);
  else if (before.failure || after.failure) {
    const [failed, other] = before.failure ? [before, after] : [after, before];
    const rejection = { message: `the file cannot be read: ${failed.failure}` };
    for (const [key, record] of other.outcomes) failed.outcomes.set(key, { ...record, rejection, rows: new Map() });
  }
  const [old, fresh] = [before.outcomes, after.outcomes];
  const isCut = Math.max(old.size, fresh.size) > limit;
  for (const outcomes of [old, fresh]) if (outcomes.size > limit) outcomes.delete([...outcomes.keys()][limit]);
  // Where one reading ends sooner, at the limit or because the file then grew, the other's rest has no partner.
  const isOldTrimmed = isCut && dropBeyond(old, fresh);
  const isTrimmed = dropBeyond(fresh, old) || isOldTrimmed;
  const count = Math.max(old.size, fresh.size);
  if (isCut || isTrimmed) report.note(`What follows the first ${plural(count, 'record')} of ${name}.`);
  report.compare('recent', old, fresh);
  return isCut ? limit : count;
}

async function read(graph: Graph, limit: number, { resources, outcomesOf, warn }: Comparison): Promise<Reading> {
  try {
    return { outcomes: await outcomesOf(graph, await firstRecords(graph, limit, resources, warn, new Map())) };
  } catch (error) {
    if (isTransient(error)) throw error;
    return { outcomes: new Map(), failure: messageOf(error) };
  }
}

/** Drops the records after the last of the others, and says whether there were any. */
function dropBeyond(outcomes: Outcomes, others: Outcomes): boolean {
  const { size } = outcomes;
  const last = [...others.values()].at(-1)?.recordNumber ?? Number.POSITIVE_INFINITY;
  for (const [key, { recordNumber }] of outcomes) if (recordNumber > last) outcomes.delete(key);
  return outcomes.size < size;
}
