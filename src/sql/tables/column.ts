import { quoteName } from '../../core/sql-text.ts';
import { type Collation, checkCharacterSet, collationOf, EXACT, isMySqlCollation } from './collations.ts';
import { contentOf, Phrases, refuse, type Unit } from './phrases.ts';
import { COMPRESSION, COMPRESSION_SETTING, refuseUnchecked, type TypeContext, translateType } from './types.ts';

/** What a column's definition says that has no place in DuckDB's. */
export interface Column {
  readonly name: string;
  collation?: Collation;
  comment?: string;
  isKey?: boolean;
  isCounter?: boolean;
}

export interface ColumnContext extends TypeContext {
  /** The table's, for text that states none. */
  readonly collation?: Collation;
  /** DuckDB cannot add a CHECK to a table that exists. */
  readonly isAdded?: boolean;
}

const TEXT_TYPES = /^(N?VARCHAR|N?CHAR|CHARACTER|NATIONAL|TEXT|STRING)$/;
const NO_EFFECT = [
  /^TIME KEY BUCKET \(\) /,
  COMPRESSION,
  COMPRESSION_SETTING,
  /^(?:SPARSE|SERIES TIMESTAMP|OPTION '|COLUMN_FORMAT \w+|STORAGE (?:DISK|MEMORY)) /,
];
const REFUSED: readonly (readonly [RegExp, string])[] = [
  [/^ON UPDATE (?:CURRENT_TIMESTAMP|NOW|LOCALTIME\w*) /, 'ON UPDATE is not supported. Set the column in each UPDATE.'],
  [/^ZEROFILL /, 'ZEROFILL is not supported. Remove it, and pad with lpad() in queries.'],
  [/^(?:FIRST |AFTER \S+ )$/, 'A column can be added only as the last.'],
];
/** After these comes a name or a value, whatever word it is. */
const NAMING = /^(?:DEFAULT|REFERENCES|CONSTRAINT|COLLATE|USING COMPRESSION|\.|::) [^\s{]+ /;

export function translateColumn([name, ...rest]: readonly Unit[], context: ColumnContext): Column {
  const { rewrite } = context;
  const column: Column = { name: contentOf(name) };
  const phrases = new Phrases(rest);
  // A generated column, or one of CREATE TABLE AS, need have no type.
  if (!phrases.next || /^(AS|GENERATED)$/.test(phrases.next.shape)) return column;
  const typed = translateType(phrases, context);
  const typeEnd = phrases.previous;
  let collation = context.collation;
  let hasCollation = false;

  for (let start: Unit | undefined = phrases.next; start; start = phrases.next) {
    if (NO_EFFECT.some((pattern) => rewrite.drop(phrases, pattern))) continue;
    for (const [pattern, message] of REFUSED) if (phrases.take(pattern)) refuse(start, message);
    const characterSet = rewrite.drop(phrases, /^(?:CHARACTER SET|CHARSET) \S+ /);
    if (characterSet) {
      checkCharacterSet(characterSet);
      if (!hasCollation) collation = undefined;
      continue;
    }
    const collate = phrases.take(/^COLLATE \S+ /);
    if (collate) {
      hasCollation = true;
      collation = isMySqlCollation(collate[1]) ? collationOf(collate[1]) : undefined;
      if (collation) rewrite.replace(collate, '');
    } else if (!translateAttribute(phrases, column, context) && !phrases.take(NAMING)) skipUnit(phrases);
  }

  const quoted = quoteName(column.name);
  if (TEXT_TYPES.test(typed.base) && collation && collation !== EXACT) {
    column.collation = collation;
    rewrite.append(typeEnd, `COLLATE ${collation.sql}`);
  }
  if (typed.check && context.isAdded) refuseUnchecked(rest[0], typed, 'in a column that ALTER TABLE adds');
  if (typed.check) rewrite.append(phrases.previous, `CHECK (${typed.check(quoted)})`);
  // MySQL numbers a row that gives NULL or 0. Storing either would differ in silence.
  if (column.isCounter) rewrite.append(phrases.previous, `NOT NULL CHECK (${quoted} <> 0)`);
  return column;
}

/** The keys of a struct constant may be any words, so it is passed over whole. */
function skipUnit(phrases: Phrases): void {
  let depth = 0;
  do {
    const shape = phrases.skip()?.shape;
    depth += Number(shape === '{') - Number(shape === '}');
  } while (depth > 0 && phrases.next);
}

/** Says whether one came next. */
function translateAttribute(phrases: Phrases, column: Column, { rewrite, isAdded }: ColumnContext): boolean {
  const comment = rewrite.drop(phrases, /^COMMENT ['"] /);
  if (comment) column.comment = contentOf(comment);

  const counter = rewrite.drop(phrases, /^AUTO_?INCREMENT /);
  if (counter && isAdded) refuse(counter, `ALTER TABLE cannot add an ${counter.shape} column.`);
  if (counter) column.isCounter = true;

  const key = phrases.take(/^(?:(?:PRIMARY |UNIQUE )?KEY |UNIQUE )/);
  if (key) column.isKey = true;
  if (key?.[0].shape === 'KEY') rewrite.replace(key, 'PRIMARY KEY');
  if (key?.[0].shape === 'UNIQUE' && key.length === 2) rewrite.replace(key, 'UNIQUE');

  const now = phrases.take(/^DEFAULT (?:CURRENT_TIMESTAMP|NOW) \(\) /);
  const digits = now?.[2].inner.map(contentOf).join('');
  if (now && (digits === '6' || (digits === '' && now[1].shape !== 'NOW')))
    rewrite.replace(now, 'DEFAULT CURRENT_TIMESTAMP');
  else if (now && /^[0-5]$/.test(digits ?? ''))
    rewrite.replace(now, `DEFAULT time_bucket(to_microseconds(${10 ** (6 - Number(digits))}), now())`);

  return [comment, counter, key, now].some(Boolean);
}
