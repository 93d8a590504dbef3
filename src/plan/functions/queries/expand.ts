import type { Location } from '../../../core/errors.ts';
import type { Expression } from '../../../core/expression.ts';
import type { SqlEngine } from '../../../core/sql-engine.ts';
import { quoteName } from '../../../core/sql-text.ts';
import { type Unit, unitsOf } from '../../../sql/tables/phrases.ts';
import { Rewrite as Edits } from '../../../sql/tables/rewrite.ts';
import { endOf, textOf, tokenize } from '../../../sql/tokens.ts';
import { located } from '../../lower/lowering.ts';
import { UNKNOWN } from '../by-type.ts';
import { castTo } from '../casts.ts';
import { fits, type Rewrite, wrongArity } from '../rewrite.ts';
import { REWRITES } from '../rewrites.ts';
import { type Call, callsIn, leadsExpression } from './calls.ts';
import { unnamedItems } from './column-names.ts';
import { QueryScope } from './query-scope.ts';

/** The functions that exist already, by name, and whether each is DuckDB's own. */
export type Defined = ReadonlyMap<string, { readonly isBuiltIn: boolean }>;

const CREATES_QUERY = /^CREATE (?:OR REPLACE )?(?:\w+ ){0,2}?(TABLE|VIEW|MACRO|FUNCTION) /;
const LITERAL = /^(?:(?:[-+] )?0|NULL|TRUE|FALSE)$/;
const ARGUMENTS = '"#arguments"';

const shapesOf = (units: readonly Unit[]): string => units.map(({ shape }) => shape).join(' ');
const sourceOf = (text: string, units: readonly Unit[]): string =>
  text.slice(units[0].first.startOffset, endOf(units[units.length - 1].last));

/** Whether an expression is only columns, literals and operators, and so gives the same wherever it is copied. */
function isPlain(units: readonly Unit[]): boolean {
  return units.every(({ shape, inner }, index) =>
    shape === '()'
      ? leadsExpression(units[index - 1]) && isPlain(inner)
      : !/^(?:SELECT|FROM|VALUES|TABLE|\?|\$.*)$/.test(shape),
  );
}

function rewriteFor({ name, dimensions, args }: Call, defined: Defined): Rewrite | undefined {
  const rewrite = REWRITES.get(name);
  if (dimensions > 0) return rewrite && castTo(`${name === 'byte' ? 'tinyint' : name}${'[]'.repeat(dimensions)}`);
  if (!rewrite || args.length < (rewrite.leastInQuery ?? 0)) return undefined;
  const existing = defined.get(name);
  if (!existing) return rewrite;
  return existing.isBuiltIn && rewrite.isOverload && fits(rewrite, args) ? rewrite : undefined;
}

/** Writes out the calls of one statement. */
class Expansion {
  private readonly text: string;
  private readonly edits: Edits;
  private readonly engine: SqlEngine;
  /** A macro's parameter looks like a column, but may be a subquery or differ each time that it is read. */
  private readonly repeatsColumns: boolean;

  constructor(text: string, edits: Edits, engine: SqlEngine, repeatsColumns: boolean) {
    this.text = text;
    this.edits = edits;
    this.engine = engine;
    this.repeatsColumns = repeatsColumns;
  }

  /** Plain arguments are copied into the SQL. Any other stays where it is written, and is evaluated once. */
  async expand({ name, units, args }: Call, rewrite: Rewrite, at: Location): Promise<void> {
    if (!fits(rewrite, args)) throw wrongArity({ name, at }, rewrite);
    const kept: (readonly Unit[])[] = [];
    const operands = args.map((argument): Expression => {
      const shapes = shapesOf(argument);
      if (shapes === "'") return { kind: 'text', value: textOf(argument[0].first), at };
      if (LITERAL.test(shapes))
        return { kind: 'constant', sql: argument.map(({ first }) => first.image.toUpperCase()).join(''), at };
      if (this.repeatsColumns && isPlain(argument))
        return { kind: 'name', name: `(${sourceOf(this.text, argument)})`, at };
      return { kind: 'name', name: `${ARGUMENTS}.a${kept.push(argument) - 1}`, at };
    });
    const scope = new QueryScope(this.engine);
    const call = { kind: 'call', name, args: operands.map((value) => ({ value })), at } as const;
    const body = renumbered(scope.finish(await located(at, () => rewrite.lower(scope, operands, call, UNKNOWN))));
    const [open, close] = rewrite.givesRows ? ['unnest(', ')'] : ['(', ')'];
    const gaps =
      kept.length === 0
        ? [open + body + close]
        : [
            ...kept.map((_, index) => `${index === 0 ? `${open}list_transform([{` : ', '}a${index}:`),
            `}], lambda ${ARGUMENTS}: ${body})[1]${close}`,
          ];
    const starts = [units[0].first.startOffset, ...kept.map((argument) => endOf(argument[argument.length - 1].last))];
    const ends = [...kept.map(([{ first }]) => first.startOffset), endOf(units[units.length - 1].last)];
    const mark = (startOffset: number): Unit['first'] => ({ ...units[0].first, startOffset, image: '' });
    for (const [index, gap] of gaps.entries()) this.edits.replaceTokens(mark(starts[index]), mark(ends[index]), gap);
  }
}

/** Numbers the variables afresh, so that equal calls get equal SQL, by which GROUP BY matches them. */
function renumbered(sql: string): string {
  const names = new Map<string, string>();
  return sql.replace(/'[^']*'|"#v\d+"/g, (match) => {
    if (match.startsWith('"') && !names.has(match)) names.set(match, `"#${names.size}"`);
    return names.get(match) ?? match;
  });
}

/**
 * Puts DuckDB's SQL in the place of each call of our functions, so that a view or macro needs nothing of ours to be
 * defined. A table's columns and indexes are left alone, since DuckDB binds them as it opens the database.
 */
export async function expandCalls(
  text: string,
  start: Location,
  engine: SqlEngine,
  findDefined: () => Promise<Defined>,
): Promise<Edits | undefined> {
  const tokens = tokenize(text);
  const all = unitsOf(tokens) ?? [];
  const opening = `${shapesOf(all.slice(0, 7))} `;
  const created = CREATES_QUERY.exec(opening)?.[1];
  const query = created ? all.findIndex(({ shape }) => shape === 'AS') : 0;
  if (query < 0 || (!created && /^(?:CREATE|ALTER|DROP|COMMENT) /.test(opening))) return undefined;
  const units = all.slice(query);
  const isMacro = created === 'MACRO' || created === 'FUNCTION';
  const candidates = callsIn(units, isMacro).filter((call) => rewriteFor(call, new Map()));
  if (candidates.length === 0) return undefined;

  const defined = await findDefined();
  const edits = new Edits(text, { ...tokens[0], startLine: start.line, startColumn: start.column });
  const expansion = new Expansion(text, edits, engine, !isMacro);
  const expanded = new Set<Unit>();
  for (const call of candidates) {
    const rewrite = rewriteFor(call, defined);
    if (!rewrite) continue;
    const { startLine = 1, startColumn = 1 } = call.units[0].first;
    const at = { line: start.line + startLine - 1, column: startColumn + (startLine === 1 ? start.column - 1 : 0) };
    await expansion.expand(call, rewrite, at);
    expanded.add(call.units[0]);
  }
  const hasCall = (item: readonly Unit[]): boolean => item.some((unit) => expanded.has(unit) || hasCall(unit.inner));
  for (const item of unnamedItems(units).filter(hasCall)) {
    edits.append(item[item.length - 1], `AS ${quoteName(sourceOf(text, item).replace(/\s+/g, ' '))}`);
  }
  return edits.isEmpty ? undefined : edits;
}
