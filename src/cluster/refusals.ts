import { type Location, PenstockError, StatementError } from '../core/errors.ts';
import { type Expression, finding, type KeyedClauses, type SetClause } from '../core/expression.ts';
import { foldName } from '../core/names.ts';
import { tableLabel } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';
import type { PipelineSpec, Statement } from '../sql/statement.ts';

const TARGETS = 'Load PostgreSQL or Delta Lake';

/** Why a cluster cannot load a type of target. */
function obstacleTo(type: string): string | undefined {
  if (type === 'postgres' || type === 'delta') return undefined;
  if (type === 'warehouse') return 'each node has a warehouse of its own, so none could tell what another has loaded';
  if (type === 'kafka')
    return 'Kafka fences by producer and has no conditional commit, so each node that started would fence all the others';
  return 'it is not shared between nodes';
}

function refuse(what: string, reason: string, advice: string, at: Location): never {
  throw new StatementError(`A cluster cannot ${what}: ${reason}. ${advice}.`, at);
}

/** Refuses a pipeline that would not give the same result on several nodes as on one. `types` are those of its tables' targets. */
export function checkPipeline({ source, into, badData }: PipelineSpec, graph: Graph, types: readonly string[]): void {
  graph.tables.forEach((table, index) => {
    const obstacle = obstacleTo(types[index]);
    if (obstacle) refuse(`load ${tableLabel(table)}`, obstacle, TARGETS, (into[index] ?? source).at);
  });
  const alone = 'or run this pipeline outside the cluster';
  if (source.name !== 'kafka' && source.name !== 's3') {
    const reason = 'nodes could not agree on which file is which, as they do on an object or a partition';
    refuse(`read ${source.name.toUpperCase()}`, reason, `Read KAFKA or S3, ${alone}`, source.at);
  }
  if (!graph.continuous)
    refuse('run a batch', 'no node can tell when all have finished', `Make it CONTINUOUS, ${alone}`, source.at);
  if (badData) {
    const reason = "rejected records would wait on one node's disk, and be lost with it";
    refuse('have a BAD_DATA_TARGET', reason, 'Read them from the target, which keeps them all', badData.at);
  }
  if (!graph.hasPartitions) checkFiles({ source, into }, graph, alone);
}

function termsOf(sum: Expression): Expression[] {
  return sum.kind === 'binary' && sum.operator === '+' ? [sum.left, sum.right].flatMap(termsOf) : [sum];
}

/** Counters come to the same in any order: each column takes itself, plus terms that read nothing which is assigned. */
function onlyAdds({ action, updates, deleteWhen }: KeyedClauses): boolean {
  const isNamed = (each: Expression, { column }: SetClause): boolean =>
    each.kind === 'name' && foldName(each.name) === foldName(column.name);
  const isAssigned = (each: Expression): boolean => updates.some((update) => isNamed(each, update));
  const isIncoming = (each: Expression): boolean => each.kind === 'call' && each.name === 'values';
  const adds = (update: SetClause): boolean => {
    const reads = finding(update.expression, (each) => isIncoming(each) || isAssigned(each)).filter(isAssigned);
    return reads.length === 1 && termsOf(update.expression).some((term) => isNamed(term, update));
  };
  return action === 'update' && !deleteWhen && updates.every(adds);
}

function checkFiles({ source, into }: Pick<PipelineSpec, 'source' | 'into'>, graph: Graph, alone: string): void {
  const optionAt = (pattern: RegExp): Location | undefined => source.options.find(({ name }) => pattern.test(name))?.at;
  const unordered = 'nodes load files side by side';
  const sortAt = optionAt(/^sort_/);
  if (sortAt) refuse('sort files', unordered, `Leave it out, ${alone}`, sortAt);
  if (graph.replacesBy) {
    const reason = "a node that had been frozen could bring the old version's rows back";
    refuse('have ON FILE CHANGE REPLACE', reason, `Use APPEND, ${alone}`, optionAt(/^on_file_change$/) ?? source.at);
  }
  const unversioned = into.find(({ keyed, onDuplicate }, index) =>
    keyed ? !keyed.version && !onlyAdds(keyed) : onDuplicate && graph.tables[index].keys?.length,
  );
  if (unversioned) {
    const reason = `${unordered}, so any of a key's rows could come last`;
    refuse('load files by key with no version', reason, `State VERSION BY, ${alone}`, unversioned.at);
  }
}

/** What each node that joined would do again, at the cost of rows that the others have loaded. */
function destructiveIn(statement: Statement): string | undefined {
  if (statement.kind === 'warehouse') {
    const { creation } = statement;
    return creation?.type === 'TABLE' && creation.orReplace ? 'CREATE OR REPLACE TABLE' : undefined;
  }
  const words: Partial<Record<Statement['kind'], string>> = {
    'drop-pipeline': 'DROP PIPELINE',
    'drop-database': 'DROP DATABASE',
    'set-offsets': 'SET OFFSETS',
    'drop-file': 'DROP FILE',
    'retract-file': 'RETRACT FILE',
    'replay-range': 'a backfill',
  };
  return words[statement.kind];
}

/** `isRepeatable`: it is in a script that every node runs at its start. */
export function checkStatement(statement: Statement, isRepeatable: boolean): void {
  if (statement.kind === 'rename-pipeline')
    throw new PenstockError(
      'A cluster cannot rename a pipeline: a node that joined with the old name would load everything again.',
    );
  const destructive = isRepeatable && destructiveIn(statement);
  if (destructive)
    throw new PenstockError(
      `A cluster's script cannot have ${destructive}: every node that joined would do it again. Run it once, with penstock sql.`,
    );
}
