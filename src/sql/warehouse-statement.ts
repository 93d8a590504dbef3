import { type IToken, tokenMatcher } from 'chevrotain';
import { type Location, StatementError } from '../core/errors.ts';
import { lengthsOf } from './build.ts';
import type { ColumnLength, Creation, WarehouseStatement } from './statement.ts';
import { STORAGE_KINDS, translateTable } from './tables/translate.ts';
import { TokenCursor } from './token-cursor.ts';
import {
  AtName,
  Backticked,
  Comma,
  Dot,
  endOf,
  LeftParen,
  Quoted,
  RightParen,
  Text,
  textOf,
  tokenize,
  unquoteName,
  Word,
} from './tokens.ts';

/** What a statement in a vendor's syntax has besides. */
export interface Translated {
  /** DuckDB's SQL for it. */
  readonly text?: string;
  /** The place in the script of an offset in `text`. */
  readonly locate?: (offset: number) => Location;
  /** The statement, given the types that users have made, whose names keep their meaning. */
  readonly withOwnTypes?: (names: readonly string[]) => WarehouseStatement & Translated;
}

const EFFECTS: readonly (readonly [RegExp, WarehouseStatement['effect']])[] = [
  [/^(SELECT|FROM|VALUES|WITH|TABLE|DESCRIBE|DESC|SHOW|SUMMARIZE|PIVOT|UNPIVOT|\()$/, 'query'],
  [/^(INSERT|UPDATE|DELETE|MERGE|COPY|TRUNCATE)$/, 'write'],
  [/^(BEGIN|START)$/, 'begin'],
  [/^(COMMIT|END)$/, 'commit'],
  [/^(ROLLBACK|ABORT)$/, 'rollback'],
];
const CREATED_TYPES = ['TABLE', 'VIEW', 'INDEX', 'SCHEMA', 'SEQUENCE', 'TYPE', 'MACRO', 'FUNCTION'];

/** Steps through the first words of a statement. DuckDB parses it; this only looks for landmarks. */
class Reader extends TokenCursor {
  get next(): IToken | undefined {
    return this.tokens[this.index];
  }

  dotted(): string[] {
    const parts: string[] = [];
    do parts.push(unquoteName(this.tokens[this.index++]?.image ?? ''));
    while (this.next?.tokenType === Dot && this.index++);
    return parts;
  }

  column(): ColumnLength {
    const [column] = this.dotted();
    if (!this.take('TYPE')) this.take('SET DATA TYPE');
    return { column, lengths: lengthsOf(this.tokens.slice(this.index)) };
  }
}

/** The indexes of the tokens that are inside exactly `depth` parentheses. */
function indexesAtDepth(tokens: readonly IToken[], depth: number): number[] {
  let current = 0;
  return tokens.flatMap(({ tokenType }, index) => {
    if (tokenType === RightParen) current--;
    const isAtDepth = current === depth;
    if (tokenType === LeftParen) current++;
    return isAtDepth ? [index] : [];
  });
}

/** A token as recorded definitions have it. They hold what is in backticks, or after an @, token by token. */
function spelling(token: IToken): string {
  const { image, tokenType } = token;
  if (tokenType === Backticked) return ['`', ...tokenize(image.slice(1, -1)).map(spelling), '`'].join(' ');
  if (tokenType === AtName) return ['@', ...tokenize(image.slice(1)).map(spelling)].join(' ');
  return tokenMatcher(token, Word) ? image.toUpperCase() : image;
}

function inspectCreate(reader: Reader, text: string): Pick<WarehouseStatement, 'creation' | 'lengths'> {
  const { tokens } = reader;
  const orReplace = reader.take('OR REPLACE');
  while (STORAGE_KINDS.some((word) => reader.take(word)));
  const unique = reader.take('UNIQUE') ? 'UNIQUE ' : '';
  const type = CREATED_TYPES.find((word) => reader.take(word));
  if (!type) return {};
  const ifNotExists = reader.take('IF NOT EXISTS');
  const nameToken = reader.next;
  const name = reader.dotted();
  const body = tokens.slice(reader.index);
  const nameTokens = tokens.slice(reader.index - name.length * 2 + 1, reader.index);
  const from = (token: IToken | undefined): string =>
    token ? text.slice(token.startOffset - tokens[0].startOffset) : '';
  const outermost = indexesAtDepth(body, 0);
  const hasColumns = type === 'TABLE' && body[0]?.tokenType === LeftParen && outermost.length === 2;
  const creation: Creation = {
    type,
    name,
    isQuoted: name.map((part, index) => part !== nameTokens[index * 2]?.image),
    orReplace,
    ifNotExists,
    definition: unique + body.map(spelling).join(' '),
    ifAbsent: `CREATE ${unique}${type} IF NOT EXISTS ${from(nameToken)}`,
    body: from(body[0]),
    columns: hasColumns ? from(body[0]) : undefined,
  };
  if (!hasColumns) return { creation };
  const starts = [0, ...indexesAtDepth(body, 1).filter((index) => body[index].tokenType === Comma)];
  const columns = starts.map((start, index) => new Reader(body.slice(start + 1, starts[index + 1])).column());
  return { creation, lengths: { table: name, columns: columns.filter(({ lengths }) => lengths !== undefined) } };
}

function inspectAlter(reader: Reader): Pick<WarehouseStatement, 'lengths'> {
  reader.take('IF EXISTS');
  const table = reader.dotted();
  const adds = reader.take('ADD');
  if (!adds && !reader.take('ALTER')) return {};
  reader.take('COLUMN');
  reader.take('IF NOT EXISTS');
  const changesType =
    !adds && ['TYPE', 'SET DATA TYPE'].some((phrase) => new Reader(reader.tokens.slice(reader.index + 1)).take(phrase));
  const column = { ...reader.column(), isAdded: adds };
  return changesType || column.lengths !== undefined ? { lengths: { table, columns: [column] } } : {};
}

function inspectComment(reader: Reader): Pick<WarehouseStatement, 'comment'> {
  const isColumn = reader.take('COLUMN');
  if (!isColumn && !reader.take('TABLE')) return {};
  const name = reader.dotted();
  const literal = reader.take('IS') && reader.index === reader.tokens.length - 1 ? reader.next : undefined;
  if (!literal) return {};
  const text = tokenMatcher(literal, Text) ? textOf(literal) : '';
  return { comment: isColumn ? { table: name.slice(0, -1), column: name.at(-1), text } : { table: name, text } };
}

function inspectFile(tokens: readonly IToken[]): Pick<WarehouseStatement, 'file'> {
  const literal = indexesAtDepth(tokens, 0)
    .map((index) => tokens[index])
    .find((token) => tokenMatcher(token, Text));
  if (!literal) return {};
  const offset = tokens[0].startOffset;
  return { file: { path: textOf(literal), start: literal.startOffset - offset, end: endOf(literal) - offset } };
}

function inspect(tokens: readonly IToken[], text: string): WarehouseStatement {
  const first = tokens[0].tokenType === Quoted ? '' : tokens[0].image.toUpperCase();
  const statement: WarehouseStatement = {
    kind: 'warehouse',
    effect: EFFECTS.find(([words]) => words.test(first))?.[1] ?? 'other',
  };
  const reader = new Reader(tokens);
  if (reader.take('CREATE')) return { ...statement, ...inspectCreate(reader, text) };
  if (reader.take('ALTER TABLE')) return { ...statement, ...inspectAlter(reader) };
  if (reader.take('COMMENT ON')) return { ...statement, ...inspectComment(reader) };
  return ['COPY', 'ATTACH', 'EXPORT', 'IMPORT'].includes(first) ? { ...statement, ...inspectFile(tokens) } : statement;
}

export function inspectWarehouseStatement(
  tokens: readonly IToken[],
  text: string,
  ownTypes: readonly string[] = [],
): WarehouseStatement & Translated {
  const written = inspect(tokens, text);
  let translation: ReturnType<typeof translateTable>;
  try {
    translation = /^(CREATE|ALTER)$/i.test(tokens[0].image) ? translateTable(tokens, text, ownTypes) : undefined;
  } catch (error) {
    if (!(error instanceof StatementError) || (written.creation?.name.length ?? 0) < 2) throw error;
    return { ...written, text, refusal: error };
  }
  if (!translation) return { ...written, text, locate: undefined };
  const duckDbText = translation.text.trimEnd();
  const { creation, lengths } = inspect(tokenize(duckDbText), duckDbText);
  return {
    ...written,
    creation: creation &&
      written.creation && {
        ...creation,
        definition: written.creation.definition,
        body: written.creation.body,
        isQuoted: written.creation.isQuoted,
      },
    lengths,
    text: [duckDbText, ...translation.followUps].join('\n;'),
    locate: translation.locate,
    withOwnTypes: translation.hasVendorTypes ? (names) => inspectWarehouseStatement(tokens, text, names) : undefined,
  };
}
