import { type Collation, checkCharacterSet, collationOf } from './collations.ts';
import { contentOf, type Phrases, refuse } from './phrases.ts';
import type { Rewrite } from './rewrite.ts';

export interface TableOptions {
  collation?: Collation;
  comment?: string;
  /** The first value of its AUTO_INCREMENT column. */
  counterStart?: string;
}

const NO_EFFECT = [
  /^(?:,|WITH(?! \(\)| DATA| NO)) /,
  /^CLUSTER BY (?:LINEAR |HILBERT )?\(\) /,
  /^REDUNDANCY \w+ \(\) /,
  /^(?:STORAGESPACE|SEGMENTSIZE|STREAMLOADER_PROPERTIES) (?:= )?\S+ /,
  /^(?:AUTOSTATS_\w+|STATS_\w+|SQL_MODE|ROW_FORMAT|KEY_BLOCK_SIZE|PACK_KEYS|CHECKSUM|M(?:AX|IN)_ROWS|AVG_ROW_LENGTH) (?:= )?\S+ /,
  /^(?:COMPRESSION|STORAGE_FORMAT|ROW_PER_BLOCK|BLOCK_PER_SEGMENT|BLOCK_SIZE_THRESHOLD|BLOOM_INDEX_COLUMNS) (?:= )?\S+ /,
];
/** Those that keep the rows that they are given. */
const ENGINES = /^(InnoDB|MyISAM|Aria|Memory|Fuse)$/i;

/** Takes out the options after a table's columns, up to one that is not known. */
export function translateOptions(phrases: Phrases, rewrite: Rewrite): TableOptions {
  const options: TableOptions = {};
  for (let start = phrases.next; start; start = phrases.next) {
    if (NO_EFFECT.some((pattern) => rewrite.drop(phrases, pattern))) continue;
    if (phrases.take(/^RETENTION POLICY /))
      refuse(start, 'RETENTION POLICY is not supported. Remove old rows with DELETE.');
    rewrite.drop(phrases, /^DEFAULT (?=CHARACTER |CHARSET |COLLATE )/);
    const option = phrases.next?.shape;
    const value = rewrite.drop(phrases, /^(?:ENGINE|COMMENT|AUTO_INCREMENT|CHARACTER SET|CHARSET|COLLATE) (?:= )?\S+ /);
    if (!value) break;
    const text = contentOf(value);
    if (option === 'COMMENT') options.comment = text;
    else if (option === 'COLLATE') options.collation = collationOf(value);
    else if (option === 'AUTO_INCREMENT') {
      if (!/^\d+$/.test(text)) refuse(value, 'AUTO_INCREMENT takes a whole number.');
      options.counterStart = /^0+$/.test(text) ? '1' : text;
    } else if (option !== 'ENGINE') checkCharacterSet(value);
    else if (!ENGINES.test(text)) refuse(value, `The engine ${text.slice(0, 40)} is not supported.`);
  }
  return options;
}
