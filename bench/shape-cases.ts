import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Case, everyFile, ORDERS } from './cases.ts';
import { orderLines, writeLines } from './data.ts';
import { rewritten } from './format-cases.ts';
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
} from './records.ts';

type Spell = (values: Value[], draw: Draw) => string;

const columnsOf = (fields: readonly Field[]): string => fields.map(([name, type]) => `${name} ${type}`).join(', ');
const typesOf = (fields: readonly Field[]): string => `{${fields.map(([name, type]) => `${name}: '${type}'`)}}`;
const namesOf = (fields: readonly Field[], mark = ''): string => fields.map(([name]) => mark + name).join(', ');

function lines(fields: readonly Field[], spell: Spell): (row: number) => string {
  const draw = new Draw();
  return (row) =>
    spell(
      fields.map(([, , valueAt]) => valueAt(draw, row)),
      draw,
    );
}

function csv(
  name: string,
  rows: number,
  fields: readonly Field[],
  { picked = fields, spell = String as Spell, options = '' } = {},
): Case {
  const header = `${fields.map(([name]) => name)}\n`;
  return {
    name,
    rows,
    columns: columnsOf(picked),
    generate: (folder, count) => writeLines(join(folder, 'rows.csv'), count, lines(fields, spell), header),
    pipeline: `EXTRACT FORMAT csv HEADER INTO t SELECT ${namesOf(picked, '$')}`,
    duckdb: (folder) => `SELECT ${namesOf(picked)}
      FROM read_csv(${everyFile(folder)}, header = true, auto_detect = false, columns = ${typesOf(fields)}${options})`,
  };
}

function json(name: string, rows: number, fields: readonly Field[], picked = fields): Case {
  const spell: Spell = (values) => JSON.stringify(Object.fromEntries(fields.map(([key], at) => [key, values[at]])));
  return {
    name,
    rows,
    columns: columnsOf(picked),
    generate: (folder, count) => writeLines(join(folder, 'rows.json'), count, lines(fields, spell)),
    pipeline: `EXTRACT FORMAT json INTO t SELECT ${namesOf(picked, '$')}`,
    duckdb: (folder) =>
      `FROM read_json(${everyFile(folder)}, format = 'newline_delimited', columns = ${typesOf(picked)})`,
  };
}

const quoted: Spell = (values) =>
  values.map((value) => (value === null ? '' : `"${String(value).replaceAll('"', '""')}"`)).join();

/** Each bad record has one fault: a word for a number, a day that does not exist, or too few fields. */
function bad(percent: number, rows: number): Case {
  const spell: Spell = (values, draw) =>
    String(
      draw.chance(percent / 100)
        ? draw.pick([values.with(4, 'n/a'), values.with(1, '2023-02-30'), values.slice(0, 3)])
        : values,
    );
  return {
    ...csv(`bad-${percent}-percent`, rows, SALES, { spell, options: ', store_rejects = true' }),
    hasRejects: true,
  };
}

const nested: Case = {
  name: 'nested-json',
  rows: 1_000_000,
  columns:
    'id BIGINT, type VARCHAR, seen TIMESTAMP, user_id INT, name VARCHAR, city VARCHAR, amount DOUBLE, tags VARCHAR[], message VARCHAR',
  generate(folder, rows) {
    const draw = new Draw();
    writeLines(join(folder, 'rows.json'), rows, (row) => eventLine(draw, row));
  },
  pipeline: `EXTRACT FORMAT json INTO t (id, type, seen, user_id, name, city, amount, tags, message)
    SELECT $id, $type, $at, $user.id, $user.name, $user.address.city, $amount, $tags[], $message`,
  duckdb: (folder) => `SELECT id, type, "at", e.user.id, e.user.name, e.user.address.city, amount, tags, message
    FROM read_json(${everyFile(folder)}, format = 'newline_delimited', columns = {id: 'BIGINT', type: 'VARCHAR', "at": 'TIMESTAMP',
      "user": 'STRUCT(id INT, name VARCHAR, address STRUCT(city VARCHAR))', amount: 'DOUBLE', tags: 'VARCHAR[]', message: 'VARCHAR'}) AS e`,
};

const dayFirst = csv(
  'expressions',
  2_000_000,
  SALES.with(1, ['sold', 'VARCHAR', (draw) => draw.day().split('-').reverse().join('/')]),
);
const computed = (day: string, mark: string): string =>
  `#id AS id, ${day} AS sold, lower(trim(#email)) AS email, split_part(#email, '@', 2) AS domain, upper(substring(#status, 1, 3)) AS code,
    CASE WHEN #quantity >= 10 THEN 'bulk' WHEN #quantity > 1 THEN 'several' ELSE 'single' END AS size, #quantity * #price AS total`.replaceAll(
    '#',
    mark,
  );
const expressions: Case = {
  ...dayFirst,
  columns: 'id BIGINT, sold DATE, email VARCHAR, domain VARCHAR, code VARCHAR, size VARCHAR, total DECIMAL(14, 2)',
  pipeline: `EXTRACT FORMAT csv HEADER INTO t SELECT ${computed("TO_DATE($sold, 'dd/MM/yyyy', 'java')", '$')}
    WHERE $status <> 'cancelled' AND $price > 1.5`,
  duckdb: (folder) => `SELECT ${computed("strptime(s.sold, '%d/%m/%Y')::DATE", 's.')}
    FROM (${dayFirst.duckdb(folder)}) AS s WHERE status <> 'cancelled' AND price > 1.5`,
};

const tinyFiles: Case = {
  ...ORDERS,
  name: 'tiny-files',
  rows: 500_000,
  generate(folder, rows) {
    if (existsSync(folder)) return;
    const lineAt = orderLines();
    for (let file = 0; file < rows / 5; file++) {
      const parent = join(`${folder}.part`, String(Math.floor(file / 1000)).padStart(4, '0'));
      mkdirSync(parent, { recursive: true });
      const text = Array.from({ length: 5 }, (_, line) => `${lineAt(file * 5 + line)}\n`).join('');
      writeFileSync(join(parent, `${String(file).padStart(7, '0')}.json`), text);
    }
    renameSync(`${folder}.part`, folder);
  },
  duckdb: (folder) => ORDERS.duckdb(join(folder, '*')),
};

const HUNDRED = manyFields(100);
const THREE = [HUNDRED[6], HUNDRED[42], HUNDRED[83]];
const ten = csv('ten-rows', 10, SALES);

/** Inputs that the readers were not tuned to. */
export const SHAPE_CASES: readonly Case[] = [
  csv('long-strings-csv', 400_000, REVIEWS),
  json('long-strings-json', 400_000, REVIEWS),
  csv('non-ascii-csv', 1_000_000, FOREIGN_REVIEWS),
  json('non-ascii-json', 1_000_000, FOREIGN_REVIEWS),
  csv('quoted-csv', 1_000_000, CONTACTS, { spell: quoted }),
  csv('200-columns-csv', 60_000, manyFields(200)),
  json('200-columns-json', 40_000, manyFields(200)),
  nested,
  csv('3-of-100-csv', 400_000, HUNDRED, { picked: THREE }),
  json('3-of-100-json', 200_000, HUNDRED, THREE),
  { ...ORDERS, name: 'orders-json-gzip', generate: rewritten(ORDERS, 'rows.json.gz', 'FORMAT json, COMPRESSION gzip') },
  bad(1, 2_000_000),
  bad(50, 200_000),
  expressions,
  { ...ten, peer: { name: "Node's own start", command: () => [process.execPath, '-e', ''] } },
  tinyFiles,
];
