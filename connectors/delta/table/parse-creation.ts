import { PenstockError } from '../../../src/core/errors.ts';
import { foldName, matchName, suggest } from '../../../src/core/names.ts';
import type { SqlEngine } from '../../../src/core/sql-engine.ts';
import { itemsOf, piecesOf, take, unquoted } from './pieces.ts';
import { allFields, DECLARED_TEXT, type DeltaField, toDeltaType } from './schema.ts';

const SYNTAX = 'A Delta table takes (name type [NOT NULL] [COMMENT text], …) [PARTITIONED BY (name, …)]';
const ENDS_TYPE =
  /^(NOT|NULL|COMMENT|DEFAULT|PRIMARY|UNIQUE|CHECK|REFERENCES|CONSTRAINT|GENERATED|AS|COLLATE|AUTO_?INCREMENT)$/i;
const STARTS_CONSTRAINT = /^(PRIMARY|UNIQUE|CHECK|FOREIGN|CONSTRAINT)$/i;
const GROUP = /^\(/;
const TYPES =
  'BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL, VARCHAR, BLOB, DATE, TIMESTAMP, TIMESTAMPTZ, and lists, structs and maps of those';

function unexpected(piece: string | undefined): never {
  throw new PenstockError(`${SYNTAX}${piece ? `, and no ${piece.slice(0, 40)}` : ''}.`);
}

/** Reads what follows the name in a CREATE TABLE. */
export async function parseCreation(
  body: string,
  engine: SqlEngine,
): Promise<{ fields: DeltaField[]; partitionColumns: string[] }> {
  const pieces = piecesOf(body);
  const items = itemsOf(take(pieces, GROUP)?.[0] ?? unexpected(pieces[0]));
  take(pieces, /^USING$/i, /^DELTA$/i);
  const partitioning = take(pieces, /^PARTITION(ED)?$/i, /^BY$/i, GROUP)?.[2] ?? '()';
  if (pieces.length > 0 || items.length === 0) unexpected(pieces[0]);

  const fields: DeltaField[] = [];
  for (const item of items) fields.push(await parseColumn(item, engine));
  const names = fields.map(({ name }) => name);
  const partitionColumns = itemsOf(partitioning).map(([first, second]) => {
    if (second) throw new PenstockError('PARTITIONED BY takes the names of columns, with no types or expressions.');
    const name = unquoted(first);
    const [index] = matchName(names, name);
    if (index === undefined)
      throw new PenstockError(`There is no column ${name} to partition by.${suggest(name, names)}`);
    return names[index];
  });
  for (const list of [names, partitionColumns]) {
    const twice = list.find((name, index) => list.map(foldName).indexOf(foldName(name)) < index);
    if (twice !== undefined) throw new PenstockError(`Column ${twice} is given twice.`);
  }
  // Spark writes such names only with column mapping.
  const odd = allFields(fields).find(({ name }) => /^$|[ ,;{}()\n\t=]/.test(name));
  if (odd) throw new PenstockError(`A Delta column cannot be named "${odd.name}": leave out blanks and ,;{}()=.`);
  return { fields, partitionColumns };
}

async function parseColumn([first, ...pieces]: readonly string[], engine: SqlEngine): Promise<DeltaField> {
  if (STARTS_CONSTRAINT.test(first)) unexpected(first);
  const name = unquoted(first);
  const end = pieces.findIndex((piece) => ENDS_TYPE.test(piece));
  const written = pieces.splice(0, end < 0 ? pieces.length : end).join(' ');
  const nullable = Boolean(take(pieces, /^NULL$/i)) || !take(pieces, /^NOT$/i, /^NULL$/i);
  const comment = take(pieces, /^COMMENT$/i, /^'/)?.[1];
  if (pieces.length > 0 || !written) unexpected(pieces[0]);

  const [type] = await engine.describe(`SELECT CAST(NULL AS ${written})`).catch((error: Error) => {
    throw new PenstockError(`Column ${name} has the unknown type ${written}. Delta has ${TYPES}.`, { cause: error });
  });
  const length = /\(\s*(\d+)\s*\)$/.exec(written)?.[1];
  return {
    name,
    type: toDeltaType(type, (lacking) => {
      throw new PenstockError(`Column ${name} has the type ${lacking}, which Delta lacks. It has ${TYPES}.`);
    }),
    nullable,
    metadata: {
      comment: comment && unquoted(comment),
      [DECLARED_TEXT]: length === undefined || type.kind !== 'text' ? undefined : `varchar(${length})`,
    },
  };
}
