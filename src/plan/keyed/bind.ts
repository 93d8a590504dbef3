import type { Input, IntoPlan, Value } from '../../../operators/transform/select/plan.ts';
import { BOOLEAN } from '../../core/column-type.ts';
import { UnknownName } from '../../core/errors.ts';
import type { KeyedClauses } from '../../core/expression.ts';
import { DELETES, type UniqueKey } from '../../core/merge.ts';
import type { BoundBlock } from '../bind-into.ts';
import { constant, derive, either, required } from '../lower/value.ts';
import { columnFor } from './prepare.ts';
import { isTombstone } from './tombstones.ts';
import { bindUpdates } from './updates.ts';

/** Whether a row is a delete. */
async function deletionOf(
  { clauses }: BoundBlock,
  { deleteWhen, deletesOnTombstone }: KeyedClauses,
): Promise<Value | undefined> {
  const test = deleteWhen && (await clauses.lowerSteady('DELETE WHEN', deleteWhen));
  const stated = test && derive([test], BOOLEAN, { value: `coalesce(${test.sql}, false)` });
  if (!deletesOnTombstone) return stated;
  return either(isTombstone(clauses), constant('true', BOOLEAN), stated ?? constant('false', BOOLEAN));
}

function checkTombstones({ plan, clauses }: BoundBlock, needed: readonly string[], { at }: KeyedClauses): void {
  if (!('key' in clauses.metadata))
    throw new UnknownName('Only messages can be tombstones. For the records of files, use DELETE WHEN.', at);
  const isStated = (input: Input): boolean => 'metadata' in input && !input.metadata.startsWith('#');
  const lacking = plan.columns.find(
    ({ column, value: { inputs } }) => needed.includes(column.name) && inputs.length > 0 && !inputs.some(isStated),
  );
  if (lacking)
    throw new UnknownName(
      `A tombstone has no fields, so ${lacking.column.name} must be able to come from METADATA(), such as METADATA('key').`,
      at,
    );
}

export async function bindKeyed(bound: BoundBlock, key: UniqueKey, keyed: KeyedClauses): Promise<IntoPlan> {
  const { plan } = bound;
  const version = keyed.version && columnFor(plan.table, keyed.version).name;
  if (keyed.deletesOnTombstone) checkTombstones(bound, [...key.columns, version ?? ''], keyed);
  const deletes = await deletionOf(bound, keyed);
  const columns = plan.columns.map((output) => {
    const { column, value } = output;
    if (column.name === version && column.nullable)
      return { ...output, value: required(value, 'the version is missing') };
    if (!deletes || column.name === version) return output;
    if (key.columns.includes(column.name)) {
      if (!column.nullable || key.matchesNulls) return output;
      return { ...output, value: either(deletes, required(value, 'a delete needs its whole key'), value) };
    }
    const absent = constant(`CAST(NULL AS ${column.type.sql})`, column.type);
    const written = column.nullable ? value : required(value);
    return { ...output, column: { ...column, nullable: true }, value: either(deletes, absent, written) };
  });
  const { carried, ...updates } = await bindUpdates(bound, key, version, keyed);
  return {
    ...plan,
    columns,
    carried,
    extras: deletes && [{ name: DELETES, value: deletes, canTry: true, blamed: { clause: 'DELETE WHEN' } }],
    merge: { key, version, action: keyed.action, deletes: deletes !== undefined, ...updates },
  };
}
