import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { recordOf, writeAvro } from '../avro/write.ts';
import { writeOrc } from '../orc/write.ts';
import { FORMATS } from '../support/checker.ts';
import { Folder } from '../support/folder.ts';
import { PACKERS } from '../support/packers.ts';

const GROUP_ROWS = 2048;
const WIDTHS = [2, 6, 14, 40];

/** `encode` makes a file of the checker's records. A sealed format can tell that a file is incomplete or corrupt. */
const text = (name, encode = (content) => Buffer.from(content)) => ({
  ...FORMATS[name],
  extension: name,
  encode: (records) => encode(records.map(FORMATS[name].text).join('')),
});

const padded = (extract, end) => ({
  extract: `${extract} WIDTHS [${WIDTHS}]`,
  select: FORMATS.csv.select.replace('$4', "REPLACE($4, '|', CHR(10))"),
  extension: 'dat',
  encode(records) {
    const field = (value, index) => String(value).replace('\n', '|').padEnd(WIDTHS[index]);
    return Buffer.from(records.map((record) => Object.values(record).map(field).join('') + end).join(''));
  },
});

/** A column that is not selected makes the file large enough to be read by ranges. */
const container = (name, write) => ({
  extract: name,
  select: FORMATS.json.select,
  extension: name,
  isSealed: true,
  encode(records) {
    const unused = (n) => hash('sha512', `${n}`) + hash('sha512', `-${n}`);
    return write(records.map((record) => ({ ...record, amount: String(record.amount), unused: unused(record.n) })));
  },
});

async function writeParquet(rows) {
  const folder = new Folder();
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  writeFileSync(folder.path('rows'), rows.map((row) => JSON.stringify(row)).join('\n'));
  await connection.run(
    `COPY (FROM read_json('${folder.path('rows')}', format = 'newline_delimited')) TO '${folder.path('file')}' (FORMAT parquet, ROW_GROUP_SIZE ${GROUP_ROWS})`,
  );
  connection.closeSync();
  instance.closeSync();
  return readFileSync(folder.path('file'));
}

const TYPES = { stream: 'int', n: 'int', amount: 'string', note: 'string', unused: 'string' };

const compressed = Object.entries(PACKERS)
  .filter(([method]) => !method.includes('deflate'))
  .map(([method, { extension, pack, reason }], index) => {
    const inner = index % 2 === 0 ? 'csv' : 'json';
    return [method, { ...text(inner, pack), extension: `${inner}.${extension}`, isSealed: true, reason }];
  });

export const FILE_FORMATS = {
  csv: text('csv'),
  json: text('json'),
  fixed: padded('fixed', '\n'),
  binary: padded(`binary RECORD_LENGTH ${WIDTHS.reduce((sum, width) => sum + width)}`, ''),
  'UTF-16': {
    ...text('csv', (content) => Buffer.from(`\ufeff${content}`, 'utf16le')),
    extract: "csv CHARSET_NAME 'UTF-16'",
  },
  ...Object.fromEntries(compressed),
  parquet: container('parquet', writeParquet),
  orc: container('orc', (rows) => writeOrc(TYPES, rows, { stripeRows: GROUP_ROWS })),
  avro: container('avro', (rows) => writeAvro(recordOf(TYPES), rows)),
};
