import { type IToken, tokenMatcher } from 'chevrotain';
import { standingsOf } from './scopes.ts';
import { Dot, endOf, Name, tokenize, unquoteName, Word } from './tokens.ts';

/** A dotted name in SQL for the warehouse. */
export interface Reference {
  readonly parts: readonly string[];
  readonly start: number;
  /** Where each part ends. */
  readonly ends: readonly number[];
  /** `object` is a table, a view or the like. `other` may be a column. */
  readonly role: 'use' | 'detach' | 'alter' | 'indexed' | 'column' | 'object' | 'other';
}

const BEFORE_OBJECT =
  /^(INTO|TABLE|VIEW|UPDATE|EXISTS|DESCRIBE|DESC|SHOW|SUMMARIZE|TRUNCATE|COPY|REFERENCES|PIVOT|UNPIVOT|SEQUENCE|MACRO|FUNCTION|TYPE|INDEX)$/;
/** In these a name of two parts is a schema's. */
const ABOUT_SCHEMA = /^(CREATE SCHEMA|CREATE OR REPLACE SCHEMA|DROP SCHEMA|SHOW TABLES)\b/;
const ROLES: readonly (readonly [RegExp, Reference['role']])[] = [
  [/^USE$/, 'use'],
  [/^(DETACH( DATABASE)?( IF EXISTS)?|ATTACH OR REPLACE .* AS)$/, 'detach'],
  [/^ALTER TABLE( IF EXISTS)?$/, 'alter'],
  [/^CREATE (OR REPLACE )?(UNIQUE )?INDEX .* ON$/, 'indexed'],
  [/^COMMENT ON COLUMN$/, 'column'],
];
const LONGEST_OPENING = 12;

function isName(token: IToken | undefined): boolean {
  return token !== undefined && (tokenMatcher(token, Name) || tokenMatcher(token, Word));
}

/** The names in a statement, outside its strings and comments. DuckDB parses it; this only looks at what comes before each. */
export function referencesIn(text: string): Reference[] {
  const tokens = tokenize(text);
  const words = tokens.map(({ image }) => image.toUpperCase());
  const standings = standingsOf(tokens);
  const isAboutSchema = ABOUT_SCHEMA.test(words.slice(0, 4).join(' '));
  /** Where the statement at hand starts. A translated CREATE TABLE has others after it. */
  let first = 0;
  const roleAt = (index: number): Reference['role'] => {
    const opening = index - first < LONGEST_OPENING ? words.slice(first, index).join(' ') : '';
    const role = ROLES.find(([pattern]) => pattern.test(opening))?.[1];
    const isObject = standings[index].isTable || BEFORE_OBJECT.test(words[index - 1] ?? '');
    return role ?? (isObject && !isAboutSchema ? 'object' : 'other');
  };

  const references: Reference[] = [];
  for (let index = 0; index < tokens.length; index++) {
    if (words[index] === ';') first = index + 1;
    if (!isName(tokens[index])) continue;
    const role = roleAt(index);
    const start = tokens[index].startOffset;
    const parts = [tokens[index]];
    for (; tokens[index + 1]?.tokenType === Dot && isName(tokens[index + 2]); index += 2) parts.push(tokens[index + 2]);
    references.push({ parts: parts.map(({ image }) => unquoteName(image)), start, ends: parts.map(endOf), role });
  }
  return references;
}
