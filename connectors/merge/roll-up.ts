import { Failure } from '../../src/core/errors.ts';
import { LAST_ROW, type Merge } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { type TableRows, tableLabel } from '../../src/core/target.ts';
import { upserting, writeChanges } from './changes.ts';
import { FAULT, faultOf } from './fold.ts';
import { DEPTH } from './sequence.ts';
import { listOf } from './statements.ts';
import { ADDRESS, EXISTS, KEY, ORDER, type Site } from './store.ts';

/** Adds a batch's partial aggregates to the stored ones. */
export async function rollUp(site: Site, { table, columns, query }: TableRows, merge: Merge): Promise<void> {
  const { scratch } = site;
  const { key, reads, assignments } = merge;
  const groups = await scratch.keep(`SELECT *, row_number() OVER () AS ${KEY} FROM (${query})`);
  const values = assignments.map(({ column, sql }) => `${sql} AS ${quoteName(column)}`);
  const changes = await scratch.keep(
    `SELECT ${[ROW_NUMBER, LAST_ROW, KEY, ADDRESS, ...listOf(key.columns), ...values]}, ${KEY} AS ${ORDER}, ${upserting(EXISTS)},
      1 AS ${DEPTH}, ${faultOf(assignments)} AS ${FAULT} FROM (${await site.table.withStored(`FROM ${groups}`, key, reads)})`,
  );
  if (scratch.countOf(changes) > scratch.countOf(groups))
    throw new Failure(
      'fatal',
      `${tableLabel(table)} has several rows for one group of (${key.columns.join(', ')}). Leave one, and start again.`,
    );
  const updated = assignments.map(({ column }) => column);
  await writeChanges(site, { query: `FROM ${changes}`, key, columns, updated, isOneForOne: false, lastRow: LAST_ROW });
}
