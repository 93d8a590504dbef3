import { matchName } from '../../core/names.ts';
import { contentOf, type Item, itemsOf, Phrases, refuse, type Unit } from './phrases.ts';
import type { Rewrite } from './rewrite.ts';

const METHOD = /^USING (?:HASH|BTREE|CLUSTERED COLUMNSTORE) /;
const KEY_OPTIONS = [METHOD, /^(?:COMMENT '|(?:BUCKET_COUNT|KEY_BLOCK_SIZE) (?:= )?0|VISIBLE|INVISIBLE|RELY|NORELY) /];
const INDEX_OPTIONS = [...KEY_OPTIONS, /^(?:USING \w+(?: \(\))?|WITH \(\)|WITH PARSER \w+|UNENFORCED) /];
const INDEX =
  /^(?:(?:FOREIGN )?SHARD(?: KEY)?|SORT KEY|CLUSTERING (?:KEY|INDEX)|(?:FULLTEXT|SPATIAL)(?: KEY| INDEX)?|KEY|INDEX) (?:\S+ )??(?:USING (?:\w+ ){1,2}(?:0 )?(?:\S+ )??)?\(\) /;
/** Words that take brackets with names in them, and can follow a column's name. */
const NOT_AN_INDEX_NAME = /^(STRUCT|ROW|UNION|MAP|TUPLE|ARRAY|NULLABLE|AS|CHECK|DEFAULT)$/;

/** Whether this is an index that only speeds queries, and not a column named `key` or `index`. */
export function isIndex(units: readonly Unit[]): boolean {
  const head = new Phrases(units).take(INDEX);
  if (!head) return false;
  const [before, columns] = head.slice(-2);
  return !NOT_AN_INDEX_NAME.test(before.shape) && !/^['0-]$/.test(columns.inner[0]?.shape ?? '');
}

/** Such a key is only a hint to SingleStore's planner. */
export function isUnenforced(units: readonly Unit[]): boolean {
  return new Phrases(units).take(/^(?:CONSTRAINT \S+ )?UNIQUE (?:\S+ )*\(\) (?:\S+ )*UNENFORCED /) !== undefined;
}

/** Takes out an index, once it is sure that no column would go with it. */
export function removeIndex({ units, comma }: Item, columns: readonly string[], rewrite: Rewrite): void {
  const start = units.findIndex(({ shape }) => shape === '()');
  for (const {
    units: [name],
  } of itemsOf(units[start])) {
    if (name.shape !== '()' && matchName(columns, contentOf(name)).length === 0)
      refuse(name, 'This index names a column that the table does not have.');
  }
  const rest = new Phrases(units.slice(start + 1));
  while (INDEX_OPTIONS.some((pattern) => rest.take(pattern)));
  if (rest.next) refuse(rest.next, 'This is not an option of an index. Is a comma missing before it?');
  rewrite.replace(comma ? [...units, comma] : units, '');
}

export function isConstraint([first]: readonly Unit[]): boolean {
  return /^(CONSTRAINT|PRIMARY|UNIQUE|FOREIGN|CHECK)$/.test(first.shape);
}

/** Translates a table's constraint. Gives its columns if it is a key. */
export function translateConstraint(units: readonly Unit[], rewrite: Rewrite): string[] | undefined {
  const phrases = new Phrases(units);
  if (!rewrite.drop(phrases, /^CONSTRAINT (?=(?:PRIMARY|UNIQUE|FOREIGN|CHECK) )/)) phrases.take(/^CONSTRAINT \S+ /);
  const kind = phrases.take(/^(?:PRIMARY KEY|FOREIGN KEY|UNIQUE) /)?.[0].shape;
  if (!kind) return undefined;
  rewrite.drop(phrases, /^(?:(?:KEY|INDEX) )?(?:(?!USING |\(\) )\S+ )?/);
  rewrite.drop(phrases, METHOD);
  const columns = phrases.takeLast(/^\(\) /);
  if (!columns || kind === 'FOREIGN') return undefined;
  while (KEY_OPTIONS.some((pattern) => rewrite.drop(phrases, pattern)));
  return itemsOf(columns).map(({ units: [name, after] }) => {
    if (after?.shape === '()') refuse(after, 'A key on the first characters of a column is not supported.');
    if (after?.shape === 'ASC' || after?.shape === 'DESC') rewrite.replace([after], '');
    return contentOf(name);
  });
}
