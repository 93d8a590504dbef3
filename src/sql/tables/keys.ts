import { contentOf, type Item, itemsOf, Phrases, refuse, type Unit } from './phrases.ts';
import type { Rewrite } from './rewrite.ts';

const METHOD = /^USING (?:HASH|BTREE|CLUSTERED COLUMNSTORE) /;
const KEY_OPTIONS = [METHOD, /^(?:COMMENT '|(?:BUCKET_COUNT|KEY_BLOCK_SIZE) (?:= )?0|VISIBLE|INVISIBLE|RELY|NORELY) /];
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

export function isConstraint([first]: readonly Unit[]): boolean {
  return /^(CONSTRAINT|PRIMARY|UNIQUE|FOREIGN|CHECK)$/.test(first.shape);
}

export function removeItem({ units, comma }: Item, rewrite: Rewrite): void {
  rewrite.replace(comma ? [...units, comma] : units, '');
}

/** Translates a table's constraint. Gives its columns if it is a key. */
export function translateConstraint(item: Item, rewrite: Rewrite): string[] | undefined {
  // Such a key is only a hint to SingleStore's planner.
  if (new Phrases(item.units).take(/^(?:\S+ )*UNIQUE (?:\S+ )*\(\) (?:\S+ )*UNENFORCED /)) {
    removeItem(item, rewrite);
    return undefined;
  }
  const phrases = new Phrases(item.units);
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
