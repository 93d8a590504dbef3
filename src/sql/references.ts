import { type IToken, tokenMatcher } from 'chevrotain';
import { Dot, endOf, LeftParen, Name, RightParen, tokenize, unquoteName, Word } from './tokens.ts';

/** A dotted name in SQL for the warehouse. */
export interface Reference {
  readonly parts: readonly string[];
  readonly start: number;
  /** Where each part ends. */
  readonly ends: readonly number[];
  /** `object` is a table, a view or the like. `other` may be a column. */
  readonly role: 'use' | 'detach' | 'alter' | 'indexed' | 'object' | 'other';
}

const BEFORE_OBJECT =
  /^(JOIN|INTO|TABLE|VIEW|UPDATE|EXISTS|DESCRIBE|DESC|SHOW|SUMMARIZE|TRUNCATE|COPY|REFERENCES|PIVOT|UNPIVOT|SEQUENCE|MACRO|FUNCTION|TYPE|INDEX)$/;
const ENDS_FROM = /^(SELECT|WHERE|GROUP|HAVING|QUALIFY|WINDOW|ORDER|LIMIT|SET|RETURNING|VALUES|WITH|WHEN)$/;
const HAS_OWN_FROM = /^(EXTRACT|SUBSTRING|TRIM|OVERLAY)$/;
/** In these a name of two parts is a schema's. */
const ABOUT_SCHEMA = /^(CREATE SCHEMA|CREATE OR REPLACE SCHEMA|DROP SCHEMA|SHOW TABLES)\b/;
const ROLES: readonly (readonly [RegExp, Reference['role']])[] = [
  [/^USE$/, 'use'],
  [/^(DETACH( DATABASE)?( IF EXISTS)?|ATTACH OR REPLACE .* AS)$/, 'detach'],
  [/^ALTER TABLE( IF EXISTS)?$/, 'alter'],
  [/^CREATE (OR REPLACE )?(UNIQUE )?INDEX .* ON$/, 'indexed'],
  [/^(DELETE|MERGE) .* USING$/, 'object'],
];
const LONGEST_OPENING = 12;

function isName(token: IToken | undefined): boolean {
  return token !== undefined && (tokenMatcher(token, Name) || tokenMatcher(token, Word));
}

/** The names in a statement, outside its strings and comments. DuckDB parses it; this only looks at what comes before each. */
export function referencesIn(text: string): Reference[] {
  const tokens = tokenize(text);
  const words = tokens.map(({ image }) => image.toUpperCase());
  const isAboutSchema = ABOUT_SCHEMA.test(words.slice(0, 4).join(' '));
  /** For each open parenthesis, whether it is in a FROM clause, or cannot have one. */
  const levels: ('from' | 'elsewhere' | 'call')[] = ['elsewhere'];
  const roleAt = (index: number): Reference['role'] => {
    const opening = index < LONGEST_OPENING ? words.slice(0, index).join(' ') : '';
    const role = ROLES.find(([pattern]) => pattern.test(opening))?.[1];
    const before = words[index - 1] ?? '';
    const isListed = levels.at(-1) === 'from' && /^(FROM|,)$/.test(before) && words[index - 2] !== 'DISTINCT';
    return role ?? (!isAboutSchema && (isListed || BEFORE_OBJECT.test(before)) ? 'object' : 'other');
  };

  const references: Reference[] = [];
  for (let index = 0; index < tokens.length; index++) {
    const { tokenType, startOffset: start } = tokens[index];
    if (tokenType === LeftParen) levels.push(HAS_OWN_FROM.test(words[index - 1] ?? '') ? 'call' : 'elsewhere');
    if (tokenType === RightParen && levels.length > 1) levels.pop();
    if (!isName(tokens[index])) continue;
    const role = roleAt(index);
    if (levels.at(-1) !== 'call') {
      if (words[index] === 'FROM' && words[index - 1] !== 'DISTINCT') levels[levels.length - 1] = 'from';
      if (ENDS_FROM.test(words[index])) levels[levels.length - 1] = 'elsewhere';
    }
    const parts = [tokens[index]];
    for (; tokens[index + 1]?.tokenType === Dot && isName(tokens[index + 2]); index += 2) parts.push(tokens[index + 2]);
    references.push({ parts: parts.map(({ image }) => unquoteName(image)), start, ends: parts.map(endOf), role });
  }
  return references;
}
