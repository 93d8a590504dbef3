import { createToken, type IToken, Lexer, type TokenType } from 'chevrotain';
import {
  AtName,
  BackslashText,
  Bare,
  Blank,
  CastArrow,
  Comparison,
  DollarText,
  keywordOf,
  MySqlText,
  Quoted,
  Selector,
  Semicolon,
  Text,
  usualTokens,
} from './token-types.ts';

export * from './token-types.ts';

const LONGEST_OPENING = 14;
const CREATE_PIPELINE = 'CREATE (OR REPLACE )?(AGGREGATOR )?(OR REPLACE )?PIPELINE .+ AS';
const MYSQL_OPENING = new RegExp(`^${CREATE_PIPELINE} LOAD$`, 's');
const BACKSLASH_OPENING = new RegExp(
  `^(COPY INTO|LIST|CREATE (OR REPLACE )?(CONNECTION|STAGE|FILE|PIPE)|${CREATE_PIPELINE} COPY)$`,
  's',
);

/** Token types that only steer the lexer, and what each then becomes. */
const standIns = new Map<TokenType, TokenType>();

function standIn(type: TokenType, definition: Omit<Parameters<typeof createToken>[0], 'name'>): TokenType {
  const made = createToken({ name: `${type.name}${standIns.size}`, line_breaks: false, ...definition });
  standIns.set(made, type);
  return made;
}

/** One of `words`, where it completes a statement's `opening`. The rest of that statement is read in `mode`. */
function entering(mode: string, words: string, opening: RegExp): TokenType {
  const word = new RegExp(`(?:${words})(?![\\w$\\u00a1-\\uffff])`, 'iy');
  const pattern = (text: string, offset: number, tokens: IToken[]): RegExpExecArray | null => {
    word.lastIndex = offset;
    const match = word.exec(text);
    if (!match) return null;
    const before = tokens.slice(-LONGEST_OPENING).map(({ image }) => image);
    const written = [...before.slice(before.lastIndexOf(';') + 1), match[0]];
    return opening.test(written.join(' ').toUpperCase()) ? match : null;
  };
  return standIn(Bare, { pattern, push_mode: mode });
}

function usualWith(changes: readonly (readonly [TokenType, readonly TokenType[]])[]): TokenType[] {
  const replacements = new Map(changes);
  return usualTokens.flatMap((type) => replacements.get(type) ?? type);
}

const leaving = standIn(Semicolon, { pattern: /;/, pop_mode: true });

const modes = {
  usual: usualWith([
    [
      Bare,
      [
        entering('mySql', 'LOAD', MYSQL_OPENING),
        entering('backslash', 'INTO|LIST|CONNECTION|STAGE|FILE|PIPE|COPY', BACKSLASH_OPENING),
        Bare,
      ],
    ],
  ]),
  backslash: usualWith([
    [Text, [BackslashText]],
    [Semicolon, [leaving]],
  ]),
  mySql: usualWith([
    [
      Blank,
      [standIn(Blank, { pattern: /[\s\ufeff]+|(?:#|--(?!\S))[^\r\n]*/, group: Lexer.SKIPPED, line_breaks: true })],
    ],
    [Text, [MySqlText, CastArrow, standIn(Comparison, { pattern: /<=>|<(?=@)/ })]],
    [AtName, [standIn(AtName, { pattern: /@(?:[\w$\u00a1-\uffff]+|`[^`]*(?:``[^`]*)*`)?/, line_breaks: true })]],
    [Semicolon, [leaving]],
    [DollarText, []],
    [Quoted, []],
    [Selector, []],
  ]),
};

// Safe mode skips an optimisation whose set-up takes longer than most scripts take to read.
const lexer = new Lexer(
  { modes, defaultMode: 'usual' },
  { positionTracking: 'onlyStart', skipValidations: true, safeMode: true },
);

export function retyped(token: IToken, tokenType: TokenType): IToken {
  return Object.assign(token, { tokenType, tokenTypeIdx: tokenType.tokenTypeIdx });
}

/** Every text has tokens, so SQL that is not ours can be split and passed on. */
export function tokenize(text: string): IToken[] {
  return lexer.tokenize(text).tokens.map((token) => {
    const type = standIns.get(token.tokenType) ?? token.tokenType;
    return retyped(token, (type === Bare && keywordOf(token.image)) || type);
  });
}
