import { createToken, type IToken, Lexer, type TokenType } from 'chevrotain';
import { type Location, StatementError } from '../core/errors.ts';
import { RESERVED } from '../core/sql-text.ts';

const token = (name: string, label: string, pattern: RegExp, categories: TokenType[] = []): TokenType =>
  createToken({ name, label, pattern, categories, line_breaks: true });

/** Any bare word, reserved or not. */
export const Word = token('Word', 'a word', Lexer.NA);
/** What can name a table, column or function. */
export const Name = token('Name', 'a name', Lexer.NA);
export const Comparison = token('Comparison', 'a comparison', /<=|>=|<>|!=|==?|<|>/);
export const Additive = token('Additive', '+ or -', /[-+]/);
export const Multiplicative = token('Multiplicative', '*, / or %', /\/\/|[*/%]/);
export const Power = token('Power', '^', /\*\*|\^(?!@)/);
export const OtherOperator = token('OtherOperator', 'an operator', /->>|->|\|\||<<|>>|&&|@>|<@|\^@|!?~~?\*?|[&|]/);
export const Bare = token('Bare', 'a name', /[A-Za-z_\u00a1-\uffff][\w$\u00a1-\uffff]*/, [Word, Name]);
export const Quoted = token('Quoted', 'a name', /"[^"]*(?:""[^"]*)*"/, [Name]);
export const Backticked = token('Backticked', 'a name', /`[^`]*(?:``[^`]*)*`/, [Quoted, Name]);
/** A variable, or a stage with any path after it. */
export const AtName = token('AtName', 'a name such as @a', /@(?:~|[\w$\u00a1-\uffff]+)(?:\/[^\s,;()'"`]*)?/);
export const Text = token(
  'Text',
  'a string in single quotes',
  /[eE]'[^'\\]*(?:(?:''|\\[\s\S])[^'\\]*)*'|'[^']*(?:''[^']*)*'/,
);
/** Strings of the dialects in which a backslash escapes a quote. */
export const BackslashText = token('BackslashText', 'a string', /[eE]?'[^'\\]*(?:(?:''|\\[\s\S])[^'\\]*)*'/, [Text]);
export const MySqlText = token(
  'MySqlText',
  'a string',
  /'[^'\\]*(?:(?:''|\\[\s\S])[^'\\]*)*'|"[^"\\]*(?:(?:""|\\[\s\S])[^"\\]*)*"/,
  [Text],
);
export const CastArrow = token('CastArrow', ':>', /!?:>/);
export const Numeral = token('Numeral', 'a number', /(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?/);
export const Selector = token('Selector', 'a field such as $1', /\$(?:[\w\u00a1-\uffff]+|"[^"]*(?:""[^"]*)*")/);
export const NamedArgument = token('NamedArgument', ':=', /:=|=>/);
export const DoubleColon = token('DoubleColon', '::', /::/);
export const Colon = token('Colon', ':', /:/);
export const Comma = token('Comma', 'a comma', /,/);
export const Dot = token('Dot', '.', /\./);
export const Semicolon = token('Semicolon', ';', /;/);
export const LeftParen = token('LeftParen', '(', /\(/);
export const RightParen = token('RightParen', ')', /\)/);
export const LeftBracket = token('LeftBracket', '[', /\[/);
export const RightBracket = token('RightBracket', ']', /\]/);
export const LeftBrace = token('LeftBrace', '{', /\{/);
export const RightBrace = token('RightBrace', '}', /\}/);
/** A quote or comment that is never closed. */
export const Unclosed = token('Unclosed', 'an unclosed quote', /['"`]|\/\*|\$\w*\$/);
export const Other = token('Other', 'a symbol', /[\s\S]/);

function custom(
  name: string,
  first: string,
  match: (text: string, offset: number) => number,
  extra: object,
): TokenType {
  const pattern = (text: string, offset: number): [string] | null => {
    const end = match(text, offset);
    return end < 0 ? null : [text.slice(offset, end)];
  };
  return createToken({ name, pattern, start_chars_hint: [first], line_breaks: true, ...extra });
}

const DOLLAR_TAG = /\$(?:[A-Za-z_]\w*)?\$/y;
export const DollarText = custom(
  'DollarText',
  '$',
  (text, offset) => {
    DOLLAR_TAG.lastIndex = offset;
    const tag = DOLLAR_TAG.exec(text)?.[0];
    const close = tag ? text.indexOf(tag, offset + tag.length) : -1;
    return tag && close >= 0 ? close + tag.length : -1;
  },
  { categories: [Text] },
);

const COMMENT_MARK = /\/\*|\*\//g;
const BlockComment = custom(
  'BlockComment',
  '/',
  (text, offset) => {
    if (!text.startsWith('/*', offset)) return -1;
    COMMENT_MARK.lastIndex = offset + 2;
    for (let depth = 1; depth > 0; ) {
      const mark = COMMENT_MARK.exec(text);
      if (!mark) return -1;
      depth += mark[0] === '/*' ? 1 : -1;
    }
    return COMMENT_MARK.lastIndex;
  },
  { group: Lexer.SKIPPED },
);

export const Blank = createToken({
  name: 'Blank',
  pattern: /[\s\ufeff]+|--[^\r\n]*/,
  group: Lexer.SKIPPED,
  line_breaks: true,
});

const UNRESERVED =
  'ALTER ARRAY AT BATCH CONTINUOUS CREATE DROP ERROR ESCAPE EXISTS EXTRACT FORMAT IF INTERVAL OFFSETS PIPELINE PIPELINES PIPELINE_STATUS PREVIEW REPLACE SET SHOW SOURCE START STOP TIME ZONE' as const;

type Words<List extends string> = List extends `${infer First} ${infer Rest}` ? First | Words<Rest> : List;

const keywordsOf = (list: string, categories: TokenType[]): [string, TokenType][] =>
  list.split(' ').map((word) => [word, token(word, word, Lexer.NA, categories)]);

const keywords = new Map([...keywordsOf(RESERVED, [Word]), ...keywordsOf(UNRESERVED, [Word, Name])]);

export const Keyword = Object.fromEntries(keywords) as Record<Words<typeof RESERVED | typeof UNRESERVED>, TokenType>;

export function keywordOf(word: string): TokenType | undefined {
  return keywords.get(word.toUpperCase());
}

/** What most statements are made of, in the order that it is tried. */
export const usualTokens = [
  Blank,
  BlockComment,
  Text,
  DollarText,
  Quoted,
  Backticked,
  AtName,
  Unclosed,
  Selector,
  Numeral,
  Bare,
  NamedArgument,
  DoubleColon,
  Colon,
  OtherOperator,
  Comparison,
  Power,
  Multiplicative,
  Additive,
  Comma,
  Dot,
  Semicolon,
  LeftParen,
  RightParen,
  LeftBracket,
  RightBracket,
  LeftBrace,
  RightBrace,
  Other,
];

export const vocabulary = [...usualTokens, BackslashText, MySqlText, CastArrow, Word, Name, ...keywords.values()];

export function locationOf({ startLine = 1, startColumn = 1 }: IToken): Location {
  return { line: startLine, column: startColumn };
}

export function endOf({ startOffset, image }: IToken): number {
  return startOffset + image.length;
}

export function unquoteName(image: string): string {
  const quote = image[0];
  return quote === '"' || quote === '`' ? image.slice(1, -1).replaceAll(quote + quote, quote) : image;
}

const ESCAPES: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** MySQL keeps the backslash before the wildcards of LIKE. */
const MYSQL_ESCAPES: Readonly<Record<string, string>> = {
  ...ESCAPES,
  f: 'f',
  0: '\0',
  Z: '\x1a',
  '%': '\\%',
  _: '\\_',
};

export function textOf(literal: IToken): string {
  const { image } = literal;
  if (literal.tokenType === MySqlText) {
    return image
      .slice(1, -1)
      .replace(
        image[0] === '"' ? /""|\\(.)/gs : /''|\\(.)/gs,
        (_, escaped = image[0]) => MYSQL_ESCAPES[escaped] ?? escaped,
      );
  }
  if (image.startsWith("'")) return image.slice(1, -1).replaceAll("''", "'");
  if (image.startsWith('$')) {
    const tagLength = image.indexOf('$', 1) + 1;
    return image.slice(tagLength, -tagLength);
  }
  return image
    .slice(2, -1)
    .replace(/''|\\(?:([0-7]{1,3})|x([\da-fA-F]{1,2})|u([\da-fA-F]{4})|(.))/gs, (match, octal, byte, unit, other) => {
      if (match === "''") return "'";
      if (other === 'u')
        throw new StatementError('\\u must be followed by four hexadecimal digits.', locationOf(literal));
      return other
        ? (ESCAPES[other] ?? other)
        : String.fromCharCode(octal ? Number.parseInt(octal, 8) : Number.parseInt(byte ?? unit, 16));
    });
}
