import type { QueryResult } from '../../../connectors/duckdb/connection.ts';
import type { IntoBlock } from '../../core/expression.ts';
import { plural } from '../../core/names.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import { bottleneckOf, stagesOf } from '../daemon/stages.ts';
import type { Engine } from '../engine.ts';

const COLUMNS = 'operator detail per_second unit busy blocked idle bottleneck'.split(' ');

/** The graph, with where the time of its latest run in this process went. `label` says what the source reads. */
export function operatorsOf({ pipelines }: Engine, entry: CatalogEntry, label: string | undefined): QueryResult {
  const { source, format, into } = pipelines.planner.statementOf(entry).spec;
  const rates = pipelines.runs.meterOf(entry.id)?.rates;
  const stages = stagesOf([source.name.toUpperCase(), label].join(' ').trim(), format.name.toUpperCase(), rates);
  // In an outage no stage works, and the findings say which system is down.
  const bottleneck = pipelines.runs.of(entry)?.run.outage ? null : bottleneckOf(stages);
  const untimed = COLUMNS.slice(2).map(() => null);
  const timed = stages.map(({ id, label: detail, rate, unit, busy, blocked, idle }) => [
    id,
    detail,
    ...(rates ? [rate, unit, busy, blocked, idle, id === bottleneck] : untimed),
  ]);
  const blocks = into.map((block, index) => [
    `${index < into.length - 1 ? '├' : '└'} into`,
    `${block.table.join('.')}: ${stepsOf(block, entry.columns[index]?.length ?? 0)}`,
    ...untimed,
  ]);
  return { columns: COLUMNS, chunks: [[...timed, ...blocks]] };
}

/** No expression is shown, since one may hold a secret. */
function stepsOf({ joins = [], where, groupBy, keyed, onDuplicate }: IntoBlock, columns: number): string {
  return [
    ...joins.map(({ table }) => `join ${table.join('.')}`),
    ...(where ? ['filter'] : []),
    `select ${plural(columns, 'column')}`,
    groupBy ? 'roll up' : keyed || onDuplicate ? 'merge by key' : 'append',
  ].join(' → ');
}
