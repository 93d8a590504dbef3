import type { IToken } from 'chevrotain';
import { StatementError } from '../../core/errors.ts';
import type { Path } from '../../core/field.ts';
import { foldName } from '../../core/names.ts';
import { quoteName } from '../../core/sql-text.ts';
import { type Scope, type Standing, standingsOf } from '../scopes.ts';
import { AtName, endOf, Name, Text, unquoteName } from '../tokens.ts';
import { Cursor } from './cursor.ts';
import { fieldText, isAtField, readField } from './fields.ts';
import { originOf, readOrigin } from './origin.ts';
import type { Edit, Origin, Relation, StageStatement, Star } from './statement.ts';

const MAY_NAME_FILES = /^(@.|'@|'(s3|fs):\/\/|(list_stage|infer_schema)$)/i;
const OUTLIVES_STATEMENT = /^(PREPARE|CREATE (OR REPLACE )?(TEMP\w* )?(RECURSIVE )?(VIEW|MACRO|FUNCTION)) /;
const FOLLOWS_TABLE =
  /^(GROUP|ORDER|HAVING|QUALIFY|WINDOW|OFFSET|FETCH|JOIN|LEFT|RIGHT|FULL|INNER|CROSS|NATURAL|POSITIONAL|ASOF|SEMI|ANTI|ON|USING|UNION|EXCEPT|INTERSECT|RETURNING|TABLESAMPLE|(UN)?PIVOT|WITH)$/;
/** Ways to use a column without naming it, besides a star. */
const USES_ANY_COLUMN = /^(NATURAL|COLUMNS|(UN)?PIVOT|#)$/;
const BEFORE_STAR = /^(SELECT|DISTINCT|ALL|,|\.|\))$/;
const AFTER_STAR = /^(FROM|EXCLUDE|REPLACE|RENAME|LIKE|ILIKE|GLOB|SIMILAR|,|\)|)$/;

/** A relation, with the indexes of its first token and of the one after its alias. */
interface Found extends Omit<Relation, 'wants'> {
  readonly scope: Scope;
  readonly first: number;
  readonly next: number;
  readonly fields: Map<string, Path>;
}

/** Finds the stages in a statement that is otherwise DuckDB's, and what it wants of each. */
export function inspectQuery(tokens: readonly IToken[]): StageStatement | undefined {
  if (!tokens.some(({ image }) => MAY_NAME_FILES.test(image))) return undefined;
  return new QueryInspection(tokens).result();
}

class QueryInspection {
  private readonly tokens: readonly IToken[];
  private readonly words: readonly string[];
  private readonly standings: readonly Standing[];
  private readonly found: Found[] = [];
  /** The name that each field is given, by its text. DuckDB's names ignore case, where keys do not. */
  private readonly fieldNames = new Map<string, string>();

  constructor(tokens: readonly IToken[]) {
    this.tokens = tokens;
    this.words = tokens.map(({ image }) => image.toUpperCase());
    this.standings = standingsOf(tokens);
  }

  result(): StageStatement | undefined {
    const { tokens, words, standings, found } = this;
    for (const [index, { isTable }] of standings.entries()) if (isTable) this.lookForRelation(index);
    if (found.length === 0) return undefined;
    if (OUTLIVES_STATEMENT.test(words.slice(0, 7).join(' '))) {
      const message =
        'A stage is read when the statement runs, so a view, macro or prepared statement cannot name one.';
      throw new StatementError(`${message} Use CREATE TABLE … AS.`, found[0].origin.at);
    }

    const edits = this.renameFields();
    const stars = words.flatMap((_, index) =>
      this.isStar(index) ? [{ index, covered: this.meantAt(index, false) }] : [],
    );
    const others = [...words.keys()].filter(
      (index) => !found.some(({ first, next }) => index >= first && index < next),
    );
    const names = new Set(others.map((index) => foldName(unquoteName(tokens[index].image))));
    const relations = found.map((each): Relation => {
      const { reads, origin, alias, start, end, fields } = each;
      const hasStar = stars.some(({ covered }) => covered.includes(each));
      const all = hasStar || this.mayUseAnyColumn(each, others);
      return { reads, origin, alias, start, end, wants: { fields, names, hasStar, all, limit: this.limitOf(each) } };
    });
    return {
      kind: 'stage',
      action: 'query',
      relations,
      edits,
      stars: stars.map(({ index, covered }): Star => {
        const excludes = words[index + 1] === 'EXCLUDE' && words[index + 2] === '(';
        const offset = this.endOf(excludes ? index + 2 : index);
        return { offset, excludes, relations: covered.map((each) => relations[found.indexOf(each)]) };
      }),
    };
  }

  private lookForRelation(first: number): void {
    const cursor = new Cursor(this.tokens, first);
    // With other arguments it is a user's macro.
    const isOurs = /^=>?$/.test(cursor.peek(3));
    const reads = (['list_stage', 'infer_schema'] as const).find(
      (name) => isOurs && cursor.take(`${name.toUpperCase()} (`),
    );
    const hasOptions = cursor.peek(1) === '(' && cursor.peek(3) === '=>';
    const isQuoted = cursor.is(Text) && (hasOptions || /^'(@|FS:\/\/)/.test(cursor.peek()));
    if (!reads && !cursor.is(AtName) && !isQuoted) return;
    const origin = reads ? readArguments(cursor) : readOrigin(cursor);
    const end = this.endOf(cursor.index - 1);
    const hasAlias = cursor.take('AS') || (cursor.is(Name) && !FOLLOWS_TABLE.test(cursor.peek()));
    this.found.push({
      reads: reads ?? 'rows',
      origin,
      alias: hasAlias ? cursor.name().name : undefined,
      start: this.startOf(first),
      end,
      scope: this.standings[first].scope,
      first,
      next: cursor.index,
      fields: new Map(),
    });
  }

  /** Gives each field the name of a column, and notes it with the relations that it may be of. */
  private renameFields(): Edit[] {
    const { fieldNames } = this;
    const edits: Edit[] = [];
    for (const cursor = new Cursor(this.tokens); cursor.peek(); ) {
      const { index } = cursor;
      if (!isAtField(cursor)) {
        cursor.index++;
        continue;
      }
      const path = readField(cursor);
      const text = fieldText(path);
      const isTaken = [...fieldNames.values()].some((other) => foldName(other) === foldName(text));
      const name = fieldNames.get(text) ?? (isTaken ? `${text}_${fieldNames.size}` : text);
      fieldNames.set(text, name);
      for (const { fields } of this.meantAt(index, true)) fields.set(name, path);
      edits.push({ start: this.startOf(index), end: this.endOf(cursor.index - 1), text: quoteName(name) });
    }
    return edits;
  }

  /** The stages that a field or star may be of: those of its own SELECT, or else of the nearest one round it. */
  private meantAt(index: number, looksOutward: boolean): Found[] {
    const qualifier = this.words[index - 1] === '.' ? foldName(unquoteName(this.tokens[index - 2].image)) : undefined;
    const named = this.found.filter(
      ({ reads, alias }) => reads === 'rows' && (qualifier === undefined || foldName(alias ?? '') === qualifier),
    );
    for (let scope: Scope | undefined = this.standings[index].scope; scope; scope = scope.parent) {
      const meant = named.filter((each) => each.scope === scope);
      if (meant.length > 0 || !looksOutward) return meant;
    }
    return [];
  }

  private isStar(index: number): boolean {
    const { words } = this;
    const [before, after = ''] = [words[index - 1], words[index + 1]];
    // After a parenthesis it follows DISTINCT ON, unless it multiplies by a function's result.
    const multiplies = before === ')' && after === 'REPLACE';
    return words[index] === '*' && BEFORE_STAR.test(before) && AFTER_STAR.test(after) && !multiplies;
  }

  private mayUseAnyColumn({ scope, alias, next }: Found, others: readonly number[]): boolean {
    const { tokens, words, standings } = this;
    const own = others.filter((index) => standings[index].scope === scope);
    const isWholeRow = (index: number): boolean =>
      alias !== undefined && foldName(unquoteName(tokens[index].image)) === foldName(alias) && words[index + 1] !== '.';
    const renamesColumns = words[next] === '(';
    return (
      renamesColumns ||
      !own.some((index) => words[index] === 'SELECT') ||
      own.some((index) => USES_ANY_COLUMN.test(words[index])) ||
      others.some((index) => isWholeRow(index) && !/^(INTO|TABLE)$/.test(words[index - 1]))
    );
  }

  /** The rows needed by `SELECT items FROM stage LIMIT n OFFSET m`, where no item could be an aggregate or a window. */
  private limitOf({ scope, first, next }: Found): number | undefined {
    const { words } = this;
    const select = words.lastIndexOf('SELECT', first);
    const items = words.slice(
      select >= scope.start && this.standings[select].scope === scope ? select : first - 1,
      first - 1,
    );
    const isPlain = items.every(
      (word, index) =>
        word !== 'DISTINCT' && word !== 'FROM' && (word !== '(' || /^(TRY_)?CAST$/.test(items[index - 1])),
    );
    const isAlone =
      words[first - 1] === 'FROM' &&
      (items.length > 0 || this.standings.every((each, index) => each.scope !== scope || words[index] !== 'SELECT'));
    const [, limit, offset = 0] =
      /^LIMIT (\d+)(?: OFFSET (\d+))?(?: \)|$)/.exec(words.slice(next, next + 5).join(' ')) ?? [];
    return limit && isPlain && isAlone && !scope.isBranch ? Number(limit) + Number(offset) : undefined;
  }

  private startOf(index: number): number {
    return this.tokens[index].startOffset - this.tokens[0].startOffset;
  }

  private endOf(index: number): number {
    return endOf(this.tokens[index]) - this.tokens[0].startOffset;
  }
}

/** The arguments of `list_stage` or `infer_schema`, and the parenthesis after them. */
function readArguments(cursor: Cursor): Origin {
  const { at } = cursor;
  const { location, ...settings } = cursor.settings();
  cursor.expect(')');
  if (typeof location !== 'string') throw new StatementError("State the files, as in LOCATION => '@stage/path'.", at);
  return originOf(location, at, settings);
}
