import { isInstant } from '../../../operators/transform/convert/convert.ts';
import { isNumeric } from '../../core/column-type.ts';
import { StatementError } from '../../core/errors.ts';
import { type Expression, finding, type KeyedClauses, type Named } from '../../core/expression.ts';
import type { UniqueKey } from '../../core/merge.ts';
import { foldName, matchName, suggest } from '../../core/names.ts';
import { type Table, type TableColumn, tableLabel } from '../../core/target.ts';
import { type MatchedBlock, onlyDeletes, withDefault } from '../match-columns.ts';

export function columnFor(table: Table, { name, at }: Named): TableColumn {
  const writable = table.columns.filter(({ generated }) => !generated);
  const known = writable.map((column) => column.name);
  const column = writable[matchName(known, name)[0]];
  if (!column)
    throw new StatementError(`${tableLabel(table)} has no column ${name} to load.${suggest(name, known)}`, at);
  return column;
}

const gives = ({ assignments }: MatchedBlock, name: string): boolean =>
  assignments.some(({ column }) => column?.name === name);

/** Of the keys that the SELECT gives whole, or else in part with defaults for the rest: the primary one, or the only one. */
function keyOf(block: MatchedBlock): UniqueKey {
  const { table, at } = block;
  const { keys = [] } = table;
  const label = tableLabel(table);
  if (keys.length === 0)
    throw new StatementError(
      `A keyed load needs a PRIMARY KEY or a UNIQUE constraint on plain columns, and ${label} has none.`,
      at,
    );
  const hasValue = (name: string): boolean =>
    gives(block, name) || table.columns.some((each) => each.name === name && each.defaultSql !== undefined);
  const whole = keys.filter(({ columns }) => columns.every((name) => gives(block, name)));
  const usable =
    whole.length > 0
      ? whole
      : keys.filter(({ columns }) => columns.some((name) => gives(block, name)) && columns.every(hasValue));
  const listed = (some: readonly UniqueKey[]): string =>
    some.map(({ columns }) => `(${columns.join(', ')})`).join(' or ');
  if (usable.length === 0) throw new StatementError(`The SELECT must give a key of ${label}: ${listed(keys)}.`, at);
  const key = usable.find(({ isPrimary }) => isPrimary) ?? usable[0];
  if (key.isPrimary || usable.every(({ columns }) => `${columns}` === `${key.columns}`)) return key;
  throw new StatementError(`The key of ${label} could be ${listed(usable)}. Make one its PRIMARY KEY.`, at);
}

function versionOf(block: MatchedBlock, key: UniqueKey): string | undefined {
  const { version, action } = block.keyed as KeyedClauses;
  if (!version) return undefined;
  const { name, type } = columnFor(block.table, version);
  const isOrdered = isNumeric(type) || isInstant(type) || (type.kind === 'text' && !type.isNumeral);
  if (action === 'skip')
    throw new StatementError('SKIP keeps the stored row whatever its version. Use REPLACE.', version.at);
  if (!gives(block, name)) throw new StatementError(`The SELECT must give the version, ${name}.`, version.at);
  if (key.columns.includes(name)) throw new StatementError('The version cannot be part of the key.', version.at);
  if (!isOrdered)
    throw new StatementError(
      `A version is a number of at most 38 digits, a date, a timestamp or text, and ${name} is not.`,
      version.at,
    );
  return name;
}

/** The columns that an UPDATE assigns or reads. */
function updatedBy({ table, keyed }: MatchedBlock): string[] {
  const read = finding(keyed?.updates, ({ kind }) => kind === 'name') as Named[];
  const names = [...(keyed?.updates.map(({ column }) => column) ?? []), ...read].map(({ name }) => foldName(name));
  return table.columns.flatMap(({ name }) => (names.includes(foldName(name)) ? [name] : []));
}

/** Finds a block's key, and has it give, in one order, every column that any block of its table handles. */
export function prepareKeyed(
  block: MatchedBlock,
  together: readonly MatchedBlock[],
): MatchedBlock & { key: UniqueKey } {
  const { table, at } = block;
  const key = keyOf(block);
  const version = versionOf(block, key);
  for (const other of together) {
    if (`${keyOf(other).columns}` !== `${key.columns}` || versionOf(other, key) !== version)
      throw new StatementError(
        `The blocks that load ${tableLabel(table)} must have the same key and the same VERSION BY.`,
        other.at,
      );
  }
  const updated = together.flatMap(updatedBy);
  const handled = table.columns.filter(
    ({ name }) => key.columns.includes(name) || updated.includes(name) || together.some((each) => gives(each, name)),
  );
  const assignments = handled.map((column) => {
    const given = block.assignments.find((each) => each.column?.name === column.name);
    if (given) return given;
    if (column.generated) throw new StatementError(`UPDATE cannot use ${column.name}, which the table computes.`, at);
    const isUnused = onlyDeletes(block) && !key.columns.includes(column.name);
    const expression: Expression = withDefault({ kind: 'default', at }, isUnused ? undefined : column);
    return { name: column.name, column, dropped: undefined, expression };
  });
  return { ...block, key, assignments: [...assignments, ...block.assignments.filter(({ column }) => !column)] };
}
