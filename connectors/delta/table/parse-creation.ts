import { PenstockError } from '../../../src/core/errors.ts';
import { foldName, matchName, suggest } from '../../../src/core/names.ts';
import type { SqlEngine } from '../../../src/core/sql-engine.ts';
import { maxLengthOf } from '../../../src/sql/build.ts';
import { contentOf, itemsOf, Phrases, type Unit, unitsOf } from '../../../src/sql/tables/phrases.ts';
import { endOf, tokenize } from '../../../src/sql/tokens.ts';
import { allFields, DECLARED_TEXT, type DeltaField, toDeltaType } from './schema.ts';

const SYNTAX = 'A Delta table takes (name type [NOT NULL] [COMMENT text], …) [PARTITIONED BY (name, …)]';
const ENDS_TYPE =
  /^(NOT|NULL|COMMENT|DEFAULT|PRIMARY|UNIQUE|CHECK|REFERENCES|CONSTRAINT|GENERATED|AS|COLLATE|AUTO_?INCREMENT)$/;
const STARTS_CONSTRAINT = /^(PRIMARY|UNIQUE|CHECK|FOREIGN|CONSTRAINT)$/;
const TYPES =
  'BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL, VARCHAR, BLOB, DATE, TIMESTAMP, TIMESTAMPTZ, and lists, structs and maps of those';

function unexpected(unit: Unit | undefined): never {
  throw new PenstockError(`${SYNTAX}${unit ? `, and no ${unit.first.image.slice(0, 40)}` : ''}.`);
}

/** Reads what follows the name in a CREATE TABLE. */
export async function parseCreation(
  body: string,
  engine: SqlEngine,
): Promise<{ fields: DeltaField[]; partitionColumns: string[] }> {
  const phrases = new Phrases(unitsOf(tokenize(body)) ?? []);
  const items = itemsOf(phrases.takeLast(/^\(\) /) ?? unexpected(phrases.next));
  phrases.take(/^USING DELTA /);
  const partitioning = phrases.takeLast(/^PARTITION(?:ED)? BY \(\) /);
  if (phrases.next || items.length === 0) unexpected(phrases.next);

  const fields: DeltaField[] = [];
  for (const { units } of items) fields.push(await parseColumn(units, body, engine));
  const names = fields.map(({ name }) => name);
  const partitionColumns = (partitioning ? itemsOf(partitioning) : []).map(({ units: [first, second] }) => {
    if (second) throw new PenstockError('PARTITIONED BY takes the names of columns, with no types or expressions.');
    const name = contentOf(first);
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

async function parseColumn([first, ...rest]: readonly Unit[], body: string, engine: SqlEngine): Promise<DeltaField> {
  if (STARTS_CONSTRAINT.test(first.shape)) unexpected(first);
  const name = contentOf(first);
  const end = rest.findIndex(({ shape }) => ENDS_TYPE.test(shape));
  const typeUnits = end < 0 ? rest : rest.slice(0, end);
  const phrases = new Phrases(rest.slice(typeUnits.length));
  const nullable = phrases.take(/^(?:NOT )?NULL /)?.length !== 2;
  const comment = phrases.takeLast(/^COMMENT ' /);
  if (phrases.next || typeUnits.length === 0) unexpected(phrases.next);

  const written = body.slice(typeUnits[0].first.startOffset, endOf(typeUnits[typeUnits.length - 1].last));
  const [type] = await engine.describe(`SELECT CAST(NULL AS ${written})`).catch((error: Error) => {
    throw new PenstockError(`Column ${name} has the unknown type ${written}. Delta has ${TYPES}.`, { cause: error });
  });
  const length = maxLengthOf(tokenize(written));
  return {
    name,
    type: toDeltaType(type, (lacking) => {
      throw new PenstockError(`Column ${name} has the type ${lacking}, which Delta lacks. It has ${TYPES}.`);
    }),
    nullable,
    metadata: {
      comment: comment && contentOf(comment),
      [DECLARED_TEXT]: length === undefined || type.kind !== 'text' ? undefined : `varchar(${length})`,
    },
  };
}
