import { type CopiedFile, CopyLedger } from '../../../connectors/duckdb/copy-ledger.ts';
import type { CopyTarget } from '../../../connectors/duckdb/copy-transaction.ts';
import { PenstockError } from '../../core/errors.ts';
import type { FileVersion } from '../../core/files.ts';
import { plural } from '../../core/names.ts';
import { pipelineLabel } from '../../core/pipeline-label.ts';
import { type Table, tableLabel } from '../../core/target.ts';
import { loadersOf } from '../audit/loaders.ts';
import type { StageContext } from './execute.ts';
import type { StageFiles } from './stage-files.ts';

const NAMED_FILES = 3;

export function someOf(files: readonly Pick<FileVersion, 'name'>[]): string {
  const others = files.length > NAMED_FILES ? ` and ${plural(files.length - NAMED_FILES, 'other')}` : '';
  return (
    files
      .slice(0, NAMED_FILES)
      .map(({ name }) => name)
      .join(', ') + others
  );
}

/** The listed files that COPY has loaded into a table, each with what was recorded of it. */
export async function copiedAmong(
  listed: readonly FileVersion[],
  { access, service }: StageFiles,
  { table, mark }: CopyTarget,
  { engine }: StageContext,
): Promise<Map<FileVersion, CopiedFile>> {
  const recorded = await engine.warehouse.borrow(async (connection) => {
    const ledger = new CopyLedger(connection, table.database);
    return (await ledger.exists()) ? ledger.filesUnder(mark, access.root) : [];
  });
  const byName = new Map(listed.map((file) => [file.name, file]));
  const copied = new Map<FileVersion, CopiedFile>();
  for (const record of recorded) {
    const file = byName.get(record.name);
    // One service may be reached by several names, and then its objects have the same versions.
    if (file && (record.version === file.version || (record.service === service && !copied.has(file))))
      copied.set(file, record);
  }
  return copied;
}

export async function unloaded(
  listed: readonly FileVersion[],
  files: StageFiles,
  target: CopyTarget,
  context: StageContext,
): Promise<FileVersion[]> {
  const copied = await copiedAmong(listed, files, target, context);
  const changed = listed.filter((file) => (copied.get(file) ?? file).version !== file.version);
  if (changed.length > 0)
    context.warn(`skipped as loaded, though changed since: ${someOf(changed)}. To load again, state FORCE = TRUE`);
  return listed.filter((file) => !copied.has(file));
}

/** A pipeline has a ledger of its own, so a file that one takes into the table would be loaded twice. */
export async function refuseIfPiped(
  files: readonly FileVersion[],
  table: Table,
  { engine }: StageContext,
): Promise<void> {
  const { pipelines, resources } = engine;
  const label = tableLabel(table);
  for (const pipe of files.length > 0 ? loadersOf(engine, table) : []) {
    if (pipe.hasPartitions) continue;
    const access = (await pipelines.planner.planStored(pipe)).source.files;
    if (!access || !files.some(({ name }) => name.startsWith(access.root))) continue;
    const taken = new Set((await access.list(resources.dataDirectory)).map(({ name }) => name));
    const shared = files.filter(({ name }) => taken.has(name));
    if (shared.length === 0) continue;
    throw new PenstockError(
      `Pipeline ${pipelineLabel(pipe)} loads ${someOf(shared)} into ${label} already. To load them twice, state FORCE = TRUE.`,
    );
  }
}
