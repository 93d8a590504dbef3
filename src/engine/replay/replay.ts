import { Failure, PenstockError } from '../../core/errors.ts';
import { plural } from '../../core/names.ts';
import type { Registration } from '../../core/target.ts';
import { PROGRAM } from '../../plan/programs.ts';
import type { StatementOfKind } from '../../sql/statement.ts';
import type { Targets } from '../../targets/targets.ts';
import { whyUnreadable } from '../diff/rejected.ts';
import type { Mentioned } from '../pipelines.ts';
import type { StageContext } from '../stages/execute.ts';
import { chosenPages, type Page } from './chosen.ts';
import { whyNotInto } from './obstacles.ts';
import { type Replay, replayPage } from './page.ts';
import { Report } from './report.ts';

/** Each attempt that is fenced has lost to another process's replay, and goes on with what that one left. */
const MOST_ATTEMPTS = 10;

/** Sends a pipeline's kept rejected records through its current definition, and shows what became of them. */
export async function replayErrors(
  pipeline: Mentioned,
  { conditionAt, text }: StatementOfKind<'replay-errors'>,
  { engine, warehouse, signal, show, warn }: StageContext,
): Promise<void> {
  const { planner } = engine.pipelines;
  const report = new Report();
  const name = await engine.pipelines
    .unchanging(pipeline, async (entry, targets) => {
      const { spec } = planner.statementOf(entry);
      const refusal = (reason: string): PenstockError =>
        new PenstockError(`The rejected records of pipeline ${entry.name} cannot be replayed: ${reason}.`);
      if (spec.source.name === PROGRAM) throw refusal("it is defined in a program's code");
      const graph = await planner.planStored(entry);
      const obstacleIn = async (connection: string | undefined): Promise<string | undefined> =>
        whyNotInto(graph, spec, connection) ?? (await targets.whyNoReplay(connection));
      const obstacles = await Promise.all(graph.tables.map(({ connection }) => obstacleIn(connection)));
      const obstacle = whyUnreadable(graph, graph) ?? (obstacles.includes(undefined) ? undefined : obstacles[0]);
      if (obstacle) throw refusal(obstacle);

      // A node must not load by an old definition, or register again a pipeline that another has dropped.
      const asNode = targets.with({ cluster: planner.clusterOf(entry)?.stampOf(entry.definition) });
      if (conditionAt !== undefined) await engine.prepareSystemTables();
      const condition = conditionAt === undefined ? 'true' : text.slice(conditionAt);
      for await (const page of chosenPages(entry, condition, warehouse)) {
        signal.throwIfAborted();
        const reason = page.blocking
          ? 'a run failed at it, and the next run reads it again'
          : await obstacleIn(page.connection);
        if (reason) report.add(page.connection, 'NOT REPLAYED', page.records.length, reason);
        else await persist({ engine, entry, graph, report, signal, warn }, asNode, page);
      }
      return graph.name;
    })
    .catch((error: unknown) => {
      if (!signal.aborted && !(error instanceof Failure)) throw error;
      const cause = signal.aborted ? 'The statement was cancelled' : (error as Failure).message.replace(/\.$/, '');
      throw new PenstockError(`${cause}. What was replayed stays so, and another REPLAY takes the rest.`);
    });
  await show(report.result());
  const left = report.total('REJECTED AGAIN', 'NOT REPLAYED');
  if (left > 0) warn(`${plural(left, 'rejected record')} of pipeline ${name} could not be loaded`);
}

async function persist(replay: Replay, targets: Targets, { connection, records }: Page): Promise<void> {
  const { database, name, id } = replay.entry;
  const { source, hasPartitions, tables } = replay.graph;
  const registration: Registration = { database, name, id, fingerprint: source.fingerprint, hasPartitions, tables };
  const open = new Set(records);
  for (let attempt = 1; open.size > 0; attempt++) {
    const writer = await targets.acquireForReplay(registration, connection);
    try {
      return await replayPage(replay, writer, open);
    } catch (error) {
      if (!(error instanceof Failure) || error.kind !== 'fenced' || attempt === MOST_ATTEMPTS) throw error;
    } finally {
      writer.close();
    }
  }
}
