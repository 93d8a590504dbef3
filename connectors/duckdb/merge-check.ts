import { Failure } from '../../src/core/errors.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { type Table, tableLabel } from '../../src/core/target.ts';
import { listOf } from '../merge/statements.ts';
import { type Changes, EFFECT, KEY, ORDER, type Violation } from '../merge/store.ts';
import type { Connection } from './connection.ts';
import { asIndexed, type Constraint, isKeyIn, isUniqueKey, isWhole } from './constraints.ts';
import { qualified } from './marks.ts';
import { Examination } from './refused.ts';

/**
 * A state that a later change overwrites never meets the table's constraints, and net changes meet
 * them in another order. So each state is examined here, or a record's fate would depend on where batches end.
 */
export async function checkChanges(
  connection: Connection,
  table: Table,
  constraints: readonly Constraint[],
  changes: Changes,
): Promise<Violation[]> {
  const { key, columns, depth, isOneRecord } = changes;
  const states = `FROM (${changes.query}) WHERE ${EFFECT} <> 'delete'`;
  const numbered = { table, columns, query: `SELECT * REPLACE (${ORDER} AS ${ROW_NUMBER}) ${states}` };
  const violations: Violation[] = [];
  let isEntangled = false;
  for (const constraint of constraints) {
    const isUnique = isUniqueKey(constraint);
    if (isUnique && `${constraint.parts.map(({ sql }) => sql)}` === `${listOf(key.columns)}`) continue;
    const given = constraint.columns.filter((name) => columns.includes(name));
    const isOnItself = tableLabel(constraint.referenced) === tableLabel(table);
    if (given.length < constraint.columns.length) {
      const isGenerated = table.columns.some(({ name, generated }) => generated && constraint.columns.includes(name));
      isEntangled ||= (given.length > 0 || isGenerated) && depth > 1;
    } else if (isUnique) isEntangled ||= await isContested(connection, table, constraint, key.columns, states);
    else {
      const broken = await new Examination(connection, [numbered], constraint).broken(false);
      // The row that it refers to may be in this batch.
      if (isOnItself) isEntangled ||= broken.length > 0;
      else for (const [order, rejection] of broken) violations.push({ order, rejection });
    }
  }
  if (isEntangled && !isOneRecord && violations.length === 0)
    throw new Failure('row', `these changes to ${tableLabel(table)} must be made one after another`);
  return violations;
}

/** Whether rows with different keys, stored or new, have the same value of another unique key. */
async function isContested(
  connection: Connection,
  table: Table,
  { parts }: Constraint,
  key: readonly string[],
  states: string,
): Promise<boolean> {
  const items = `${parts.map((part, index) => `${asIndexed(part)} AS value${index}`)}, row(${listOf(key)}) AS ${KEY}`;
  const own = `(${states}) AS ${quoteName(table.name)}`;
  const found = await connection.rows(
    `SELECT 1 FROM (SELECT ${items} FROM ${own} WHERE ${isWhole(parts)}
       UNION SELECT ${items} FROM ${qualified(table)} WHERE ${isKeyIn(parts, own)})
     GROUP BY ${parts.map((_, index) => `value${index}`)} HAVING count(*) > 1 LIMIT 1`,
  );
  return found.length > 0;
}
