import { PenstockError, StatementError } from '../../core/errors.ts';
import type { Place } from '../../core/stream.ts';
import type { Registration } from '../../core/target.ts';
import { isSameSyntax, type PipelineSpec } from '../../sql/statement.ts';
import type { Graph } from '../graph.ts';

// A row that is loaded twice can be seen and deleted. One that is counted twice cannot.

const REBUILD = 'To count afresh, drop the pipeline, empty its table and create it again.';

const rollupsOf = ({ into }: PipelineSpec): PipelineSpec['into'] => into.filter(({ groupBy }) => groupBy);

export function checkRollupSource(spec: PipelineSpec): void {
  const again = spec.source.options.find(
    ({ name, value }) => name === 'on_file_change' && String(value).toLowerCase() === 'append',
  );
  if (again && rollupsOf(spec).length > 0)
    throw new StatementError(
      'A rollup would count the records of a rewritten file twice, so ON FILE CHANGE must be HOLD.',
      again.at,
    );
}

/** `isSameSource` says whether both read the same streams. */
export async function checkRollupReplacement(
  before: PipelineSpec,
  after: PipelineSpec,
  isSameSource: () => Promise<boolean>,
): Promise<void> {
  const [old, wanted] = [before, after].map(rollupsOf);
  const { at } = wanted[0] ?? after.source;
  if (!isSameSyntax(old, wanted))
    throw new StatementError(
      `A rollup cannot be added, changed or removed, since its table holds the earlier records as they were counted. ${REBUILD}`,
      at,
    );
  if (old.length > 0 && !(await isSameSource()))
    throw new StatementError(
      `A rollup cannot move to another source, which may hold records that it has counted. ${REBUILD}`,
      after.source.at,
    );
}

export function checkRollupForgetting({ rollup, name }: Graph): void {
  if (rollup) throw new PenstockError(`Pipeline ${name} has a rollup, which would count that file twice. ${REBUILD}`);
}

/** Each connection is asked, since one may be ahead of the others. */
export async function checkRollupMove(
  { rollup, name, target, source, tables }: Graph,
  pipeline: Pick<Registration, 'database' | 'name' | 'id'>,
  places: ReadonlyMap<string, Place>,
): Promise<void> {
  if (!rollup) return;
  const writers = await target.acquire({ ...pipeline, fingerprint: source.fingerprint, tables });
  for (const writer of writers) writer.close();
  for (const [streamId, { position }] of places) {
    const held = Math.max(...writers.map(({ horizons }) => horizons.get(streamId)?.place.position ?? 0));
    if (position < held)
      throw new PenstockError(
        `Pipeline ${name} has a rollup, and has counted ${streamId} up to offset ${held}, so it cannot go back. ${REBUILD}`,
      );
  }
}
