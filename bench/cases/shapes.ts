import {
  CONTACTS,
  Draw,
  eventLine,
  type Field,
  FOREIGN_REVIEWS,
  manyFields,
  REVIEWS,
  SALES,
  type Value,
} from '../inputs/records.ts';
import { type Lines, oneFile } from '../inputs/write.ts';
import type { Case } from '../suite/case.ts';
import { everyFile, type Load, selectByName } from './loads.ts';
import { folderCase } from './warehouse.ts';

type Spell = (values: Value[], draw: Draw) => string;

const columnsOf = (fields: readonly Field[]): string => fields.map(([name, type]) => `${name} ${type}`).join(', ');
const typesOf = (fields: readonly Field[]): string => `{${fields.map(([name, type]) => `${name}: '${type}'`)}}`;
const namesOf = (fields: readonly Field[]): string[] => fields.map(([name]) => name);

function drawn(lineAt: (draw: Draw, row: number) => string): Lines {
  return () => {
    const draw = new Draw();
    return (row) => lineAt(draw, row);
  };
}

function linesOf(fields: readonly Field[], spell: Spell): Lines {
  return drawn((draw, row) =>
    spell(
      fields.map(([, , valueAt]) => valueAt(draw, row)),
      draw,
    ),
  );
}

function csv(
  name: string,
  rows: number,
  fields: readonly Field[],
  { picked = fields, spell = String as Spell, options = '' } = {},
): Load {
  return {
    input: { name, rows, write: oneFile('rows.csv', linesOf(fields, spell), `${namesOf(fields)}\n`) },
    columns: columnsOf(picked),
    format: 'csv HEADER',
    select: selectByName(namesOf(picked)),
    query: (folder) => `SELECT ${namesOf(picked)}
      FROM read_csv(${everyFile(folder)}, header = true, auto_detect = false, columns = ${typesOf(fields)}${options})`,
  };
}

function json(name: string, rows: number, fields: readonly Field[], picked = fields): Load {
  const spell: Spell = (values) => JSON.stringify(Object.fromEntries(fields.map(([key], at) => [key, values[at]])));
  return {
    input: { name, rows, write: oneFile('rows.json', linesOf(fields, spell)) },
    columns: columnsOf(picked),
    format: 'json',
    select: selectByName(namesOf(picked)),
    query: (folder) =>
      `FROM read_json(${everyFile(folder)}, format = 'newline_delimited', columns = ${typesOf(picked)})`,
  };
}

const quoted: Spell = (values) =>
  values.map((value) => (value === null ? '' : `"${String(value).replaceAll('"', '""')}"`)).join();

/** Each bad record has one fault: a word for a number, a day that does not exist, or too few fields. */
function bad(percent: number, rows: number): Load {
  const spoil: Spell = (values, draw) =>
    String(draw.pick([values.with(4, 'n/a'), values.with(1, '2023-02-30'), values.slice(0, 3)]));
  const spell: Spell = (values, draw) => (draw.chance(percent / 100) ? spoil(values, draw) : String(values));
  return {
    ...csv(`bad-${percent}-percent`, rows, SALES, { spell, options: ', store_rejects = true' }),
    hasRejects: true,
  };
}

const NESTED: Load = {
  input: { name: 'nested-json', rows: 1_000_000, write: oneFile('rows.json', drawn(eventLine)) },
  columns:
    'id BIGINT, type VARCHAR, seen TIMESTAMP, user_id INT, name VARCHAR, city VARCHAR, amount DOUBLE, tags VARCHAR[], message VARCHAR',
  format: 'json',
  select: `(id, type, seen, user_id, name, city, amount, tags, message)
    SELECT $id, $type, $at, $user.id, $user.name, $user.address.city, $amount, $tags[], $message`,
  query: (folder) => `SELECT id, type, "at", e.user.id, e.user.name, e.user.address.city, amount, tags, message
    FROM read_json(${everyFile(folder)}, format = 'newline_delimited', columns = {id: 'BIGINT', type: 'VARCHAR', "at": 'TIMESTAMP',
      "user": 'STRUCT(id INT, name VARCHAR, address STRUCT(city VARCHAR))', amount: 'DOUBLE', tags: 'VARCHAR[]', message: 'VARCHAR'}) AS e`,
};

function expressions(): Load {
  const dayFirst: Field = ['sold', 'VARCHAR', (draw) => draw.day().split('-').reverse().join('/')];
  const sales = csv('expressions', 2_000_000, SALES.with(1, dayFirst));
  const select = (day: string, from = ''): string => `SELECT $id AS id, ${day} AS sold, lower(trim($email)) AS email,
    split_part($email, '@', 2) AS domain, upper(substring($status, 1, 3)) AS code,
    CASE WHEN $quantity >= 10 THEN 'bulk' WHEN $quantity > 1 THEN 'several' ELSE 'single' END AS size,
    $quantity * $price AS total ${from}
    WHERE $status <> 'cancelled' AND $price > 1.5`;
  return {
    ...sales,
    columns: 'id BIGINT, sold DATE, email VARCHAR, domain VARCHAR, code VARCHAR, size VARCHAR, total DECIMAL(14, 2)',
    select: select("TO_DATE($sold, 'dd/MM/yyyy', 'java')"),
    query: (folder) =>
      `WITH sales AS (${sales.query(folder)}) ${select("strptime($sold, '%d/%m/%Y')::DATE", 'FROM sales').replaceAll('$', 'sales.')}`,
  };
}

const HUNDRED = manyFields(100);
const THREE = [HUNDRED[6], HUNDRED[42], HUNDRED[83]];

export const TEN_ROWS = csv('ten-rows', 10, SALES);

/** Inputs of the many shapes that real files have. */
export const SHAPE_CASES: readonly Case[] = [
  csv('long-strings-csv', 400_000, REVIEWS),
  json('long-strings-json', 400_000, REVIEWS),
  csv('non-ascii-csv', 1_000_000, FOREIGN_REVIEWS),
  json('non-ascii-json', 1_000_000, FOREIGN_REVIEWS),
  csv('quoted-csv', 1_000_000, CONTACTS, { spell: quoted }),
  csv('200-columns-csv', 60_000, manyFields(200)),
  json('200-columns-json', 40_000, manyFields(200)),
  NESTED,
  csv('3-of-100-csv', 400_000, HUNDRED, { picked: THREE }),
  json('3-of-100-json', 200_000, HUNDRED, THREE),
  bad(1, 2_000_000),
  bad(50, 200_000),
  expressions(),
].map((load) => folderCase(load));
