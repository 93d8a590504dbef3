import { NULL_TYPE } from '../core/column-type.ts';
import { StatementError } from '../core/errors.ts';
import { type Expression, type FieldsByColumn, type IntoBlock, type Named, replacing } from '../core/expression.ts';
import { type Path, selectorText } from '../core/field.ts';
import { isStateColumn } from '../core/merge.ts';
import { foldName, matchName, plural, suggest } from '../core/names.ts';
import { type Table, type TableColumn, tableLabel } from '../core/target.ts';

export interface Assignment {
  readonly name: string;
  /** Undefined for one that was bound before, and that was dropped since. */
  readonly column: TableColumn | undefined;
  /** What that one was. WHERE can still name it. */
  readonly dropped: TableColumn | undefined;
  readonly expression: Expression;
}

/** An INTO block whose values are matched to its table's columns. */
export interface MatchedBlock
  extends Pick<IntoBlock, 'at' | 'isBound' | 'rest' | 'joins' | 'where' | 'groupBy' | 'keyed' | 'onDuplicate'> {
  readonly table: Table;
  readonly assignments: readonly Assignment[];
}

export function matchColumns(block: IntoBlock, table: Table): MatchedBlock {
  const { items, rest } = block;
  const writable = table.columns.filter(({ generated }) => !generated);
  const known = writable.map(({ name }) => name);
  const listed = block.groupBy ? known.filter((name) => !isStateColumn(name)) : known;
  const taken = new Set<TableColumn>();
  const isOpen = table.takesAnyColumn === true;
  const assignments = namesOf(block, isOpen ? undefined : listed).map(({ name, at }, index): Assignment => {
    const column =
      (writable[matchName(known, name)[0]] as TableColumn | undefined) ??
      (isOpen ? openColumn(name, taken) : undefined);
    const dropped =
      block.isBound && !column ? table.dropped?.find((each) => foldName(each.name) === foldName(name)) : undefined;
    if (!column && !dropped)
      throw new StatementError(`${tableLabel(table)} has no column ${name} to load.${suggest(name, known)}`, at);
    if (column && taken.has(column)) throw new StatementError(`Column ${column.name} is given twice.`, at);
    if (column) taken.add(column);
    const fields = rest?.isStar && !column?.hasDefault ? { by: rest.by } : (rest as FieldsByColumn);
    const given = items[index]?.expression ?? fieldFor({ name, at }, index - items.length + 1, fields);
    return { name: column?.name ?? name, column, dropped, expression: withDefault(given, column ?? dropped) };
  });
  if (taken.size === 0) throw new StatementError(`${tableLabel(table)} has none of the columns to load.`, block.at);
  const missing = writable.find((column) => !column.nullable && !column.hasDefault && !taken.has(column));
  if (missing && !onlyDeletes(block))
    throw new StatementError(
      `Column ${missing.name} of ${tableLabel(table)} is NOT NULL and has no default, so the SELECT must give it.`,
      block.at,
    );
  return { ...block, table, assignments };
}

/** The syntax that holds a block's expressions. */
export function expressionsOf({ assignments, where, joins, keyed }: MatchedBlock): unknown {
  return [where, assignments.map(({ expression }) => expression), joins, keyed];
}

export function onlyDeletes({ keyed }: Pick<IntoBlock, 'keyed'>): boolean {
  return keyed?.deleteWhen?.kind === 'constant' && keyed.deleteWhen.sql === 'TRUE';
}

/** A column whose type is that of its value. */
function openColumn(name: string, taken: ReadonlySet<TableColumn>): TableColumn {
  const same = [...taken].find((column) => foldName(column.name) === foldName(name));
  return same ?? { name, type: NULL_TYPE, nullable: true, hasDefault: false, generated: false };
}

function fieldFor({ name, at }: Named, position: number, { by, ifMissing, ifNull }: FieldsByColumn): Expression {
  const path: Path = [by === 'name' ? { kind: 'name', name } : { kind: 'index', index: position }];
  const selector: Expression = { kind: 'selector', path, at };
  const fallback: Expression = { kind: 'default', at };
  const value: Expression = ifNull
    ? { kind: 'call', name: 'coalesce', args: [{ value: selector }, { value: fallback }], at }
    : selector;
  if (!ifMissing && !ifNull) return value;
  const absent: Expression =
    ifMissing === 'fault'
      ? { kind: 'fault', message: `the record has no ${selectorText(path)}`, at }
      : ifMissing
        ? fallback
        : { kind: 'constant', sql: 'NULL', at };
  return { kind: 'case', branches: [{ when: { kind: 'present', path, at }, result: value }], otherwise: absent, at };
}

export function withDefault(expression: Expression, column: TableColumn | undefined): Expression {
  return replacing(expression, ({ kind, at }) => {
    if (kind !== 'default') return undefined;
    if (column?.hasDefault && column.defaultSql === undefined)
      throw new StatementError(
        `Only the table's own server can compute the default of ${column.name}. Give it a value, or leave it out of every clause.`,
        at,
      );
    return column?.defaultSql === undefined
      ? { kind: 'constant', sql: 'NULL', at }
      : { kind: 'form', pieces: [`CAST(${column.defaultSql} AS ${column.type.sql})`], operands: [], at };
  });
}

/** A column list decides first. Then position, if there is a value for each column and no name says otherwise. Then names. */
function namesOf(
  { columns, items, rest, joins, at }: IntoBlock,
  known: readonly string[] | undefined,
): readonly Named[] {
  const named = items.map(({ alias, expression }): Named | undefined => {
    const step = expression.kind === 'selector' ? expression.path.findLast(({ kind }) => kind !== 'each') : undefined;
    const isJoined = joins && expression.kind === 'form' && expression.operands[0]?.kind === 'name';
    const name = step?.kind === 'name' ? step.name : isJoined ? expression.member : undefined;
    return alias ?? (name === undefined ? undefined : { name, at: expression.at });
  });
  const required = (name: Named | undefined, index: number): Named => {
    if (!name) throw new StatementError('Name the column for this value with AS.', items[index].expression.at);
    return name;
  };
  if (!known) {
    if (rest || (columns && columns.length !== items.length))
      throw new StatementError('This table has no columns of its own, so each value needs a name.', at);
    return columns ?? named.map(required);
  }
  if (rest) {
    const given = named.map((name, index) => columns?.[index] ?? required(name, index));
    const others = known.filter((_, index) => !given.some(({ name }) => matchName(known, name)[0] === index));
    return columns ?? [...given, ...others.map((name) => ({ name, at }))];
  }
  const isInPlace = (name: Named | undefined, index: number): boolean =>
    !name || matchName(known, name.name).every((other) => other === index);
  const fillsTable = items.length === known.length && items.every(({ alias }) => !alias) && named.every(isInPlace);
  const listed =
    columns ?? (fillsTable || named.every((name) => !name) ? known.map((name) => ({ name, at })) : undefined);
  if (listed && listed.length !== items.length) {
    throw new StatementError(
      `The SELECT gives ${plural(items.length, 'value')} for ${plural(listed.length, 'column')}. Name each one's column with AS.`,
      at,
    );
  }
  return listed ?? named.map(required);
}
