import { PenstockError, StatementError } from '../../core/errors.ts';
import { type Expression, replacing, type SelectItem } from '../../core/expression.ts';
import { selectorText } from '../../core/field.ts';
import { matchName, suggest } from '../../core/names.ts';
import type { SqlStage } from './nodes.ts';
import type { Texts } from './texts.ts';

/** Consecutive SQL stages as one SELECT. Without `columns`, its rows are those that it was given. */
export interface Query {
  readonly columns?: ReadonlyMap<string, Expression>;
  readonly where?: Expression;
}

// The types of a select are inferred from these endings, in src/library/api/values.ts.
const REQUIRED = /(?<!\bIS) NOT NULL$/i;
const CAST = /::\w+(\(\d+(, ?\d+)?\))?(\[\])*$/;

export function queryOf(stages: readonly SqlStage[], texts: Texts): Query {
  return stages.reduce<Query>((query, stage) => {
    if (stage.kind === 'where') {
      const condition = after(query, texts.expression(stage.condition, `where(${JSON.stringify(stage.condition)})`));
      return { columns: query.columns, where: both(query.where, condition) };
    }
    const columns = Object.entries(stage.columns).map(
      ([name, text]) => [name, after(query, columnOf(name, text, texts))] as const,
    );
    return { columns: new Map(columns), where: query.where };
  }, {});
}

export function both(left: Expression | undefined, right: Expression | undefined): Expression | undefined {
  return left && right ? { kind: 'binary', operator: 'AND', left, right, at: right.at } : (left ?? right);
}

export function itemsOf(columns: Iterable<readonly [string, Expression]>): SelectItem[] {
  return Array.from(columns, ([name, expression]) => ({ expression, alias: { name, at: expression.at } }));
}

function columnOf(name: string, given: string, texts: Texts): Expression {
  const written = `select({ ${name}: ${JSON.stringify(given)} })`;
  const text = given.replace(REQUIRED, '');
  const value = texts.expression(text, written);
  if (CAST.test(text) && value.kind !== 'cast')
    throw new PenstockError(`In ${written}: the cast at the end must be of the whole value. Add parentheses.`);
  if (text === given) return value;
  const { at } = value;
  const missing: Expression = { kind: 'fault', message: `${name} is missing, and is NOT NULL`, at };
  return { kind: 'call', name: 'coalesce', args: [{ value }, { value: missing }], at };
}

/** Puts a query's own expressions in the place of the selectors that name its columns. */
export function after<Syntax>({ columns }: Query, syntax: Syntax): Syntax {
  if (!columns) return syntax;
  const names = [...columns.keys()];
  return replacing(syntax, (expression) => {
    if (expression.kind !== 'selector') return undefined;
    const { path, at } = expression;
    const [step, ...rest] = path;
    const value = step?.kind === 'name' ? columns.get(names[matchName(names, step.name)[0]]) : undefined;
    if (!value) {
      const hint = suggest(step?.kind === 'name' ? step.name : '', names);
      throw new StatementError(`The select before it gives no ${selectorText(path)}.${hint}`, at);
    }
    if (rest.length === 0) return value;
    if (value.kind === 'selector') return { ...value, path: [...value.path, ...rest] };
    throw new StatementError(`Put ${selectorText([step])} in parentheses, to take a part of a computed value.`, at);
  });
}
