import { StatementError } from '../../core/errors.ts';
import type { Expression, IntoBlock, KeyedClauses, SelectItem } from '../../core/expression.ts';
import type { Path } from '../../core/field.ts';
import { foldName, matchName, suggest } from '../../core/names.ts';
import type { Clauses } from './clauses.ts';
import { formatName } from './format.ts';
import type { Entry } from './mapping.ts';
import { Translator } from './translator.ts';

function byPosition({ path, at }: Entry, index: number): Expression {
  if (path) throw new StatementError('A mapping with <- needs FORMAT JSON, AVRO or PARQUET.', at);
  return { kind: 'selector', path: [{ kind: 'index', index: index + 1 }], at };
}

/** A null at the path is NULL. Only a record without the path takes the default, or with none is rejected. */
function byPath({ name, isVariable, path: stated, fallback, at }: Entry): Expression {
  if (isVariable && !stated) throw new StatementError(`Give ${name} its path, as in ${name} <- a::b.`, at);
  const path: Path = stated ?? [{ kind: 'name', name }];
  const selector: Expression = { kind: 'selector', path, at };
  if (path.length === 0 || fallback?.kind === 'constant') return selector;
  const written = path.map((step) => (step.kind === 'name' ? step.name : '')).join('::');
  const otherwise = fallback ?? {
    kind: 'fault',
    message: `the record has no ${written}, and the mapping has no DEFAULT`,
    at,
  };
  return { kind: 'case', branches: [{ when: { kind: 'present', path, at }, result: selector }], otherwise, at };
}

function refuseColumn(name: string): string {
  return `SET cannot read the column ${name}. Load its field into a variable, such as @${name}.`;
}

function amongColumnsOf(items: readonly SelectItem[]): (name: string) => string | undefined {
  const loaded = items.flatMap(({ alias }) => alias?.name ?? []);
  return (name) =>
    matchName(loaded, name).length > 0 ? undefined : `No column ${name} is loaded.${suggest(name, loaded)}`;
}

/** In MySQL a later assignment sees an earlier one's result, and here the stored value, so that is refused. */
function keyedOf({ updates, replaces }: Clauses, variables: ReadonlyMap<string, Expression>): KeyedClauses | undefined {
  if (!updates) return undefined;
  const { at } = updates[0].column;
  if (replaces) throw new StatementError('ON DUPLICATE KEY UPDATE cannot go with REPLACE.', at);
  const translated = updates.map(({ column, expression }, index) => {
    const earlier = updates.slice(0, index).map((update) => foldName(update.column.name));
    const checkColumn = (name: string): string | undefined =>
      earlier.includes(foldName(name))
        ? `${name} could mean its stored value or its new one. Assign it after the columns that read it.`
        : undefined;
    return { column, expression: new Translator(variables, checkColumn).value(expression) };
  });
  return { at, action: 'update', updates: translated };
}

/** The mapping, SET and WHERE as one SELECT, with each variable's value in its place. */
export function intoOf(clauses: Clauses): IntoBlock {
  const { table, mapping, assignments, where, replaces, source } = clauses;
  if (!table) throw new StatementError('INTO TABLE is missing.', source.at);
  const isCsv = formatName(clauses) === 'csv';
  const variables = new Map<string, Expression>();
  const assigned = new Set(assignments.map(({ column }) => foldName(column.name)));
  const items: SelectItem[] = [];
  for (const [index, entry] of (mapping ?? []).entries()) {
    const { name, isVariable, at } = entry;
    const expression = isCsv ? byPosition(entry, index) : byPath(entry);
    if (isVariable) variables.set(name, expression);
    else if (!assigned.has(foldName(name))) items.push({ expression, alias: { name, at } });
  }
  const translator = new Translator(variables, refuseColumn);
  for (const { column, expression } of assignments)
    items.push({ expression: translator.value(expression), alias: column });
  if (mapping && items.length === 0) throw new StatementError('No column is given a value. Add SET.', mapping[0].at);
  return {
    table: table.map(({ name }) => name),
    at: table[0].at,
    items,
    rest: mapping ? undefined : isCsv ? { by: 'position' } : { by: 'name', ifMissing: 'fault' },
    where: where && new Translator(variables, mapping ? amongColumnsOf(items) : () => undefined).test(where),
    keyed: keyedOf(clauses, variables),
    onDuplicate: replaces ? 'replace' : undefined,
  };
}
