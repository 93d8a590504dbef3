import fc from 'fast-check';
import { expect, test } from 'vitest';
import { delimited } from '../../operators/extract/delimited/format.ts';
import { BLOB, INTEGER } from '../../src/core/column-type.ts';
import { at, named, presenceOf, scanInPieces, withDefaults } from '../support/scan.ts';
import { Workspace } from '../support/workspace.ts';

const MYSQL = { escape_char: '\\', escape_sequences: true };
const pair = [at(1), at(2)];

/** Each record's cells or fault, which must not depend on where the input is cut. */
async function scan(options, content, fields = pair) {
  const all = withDefaults(delimited, { field_delimiter: ',', ...options });
  const scanner = await delimited.scanning.createScanner(all, fields);
  const whole = scanInPieces(scanner, fields, content);
  for (let cut = 0; cut <= content.length; cut++) expect(scanInPieces(scanner, fields, content, [cut])).toEqual(whole);
  return whole.map(({ cells, fault }) => cells ?? fault);
}

const tooMany = 'the record has 3 fields, and 2 are expected';
const tooFew = 'the record has 1 field, and 2 are expected';

test.each([
  [{ escape_char: '\\' }, 'a\\n,"\\"b\\\\""\\n"\n', [['a\\n', '"b\\"n']]],
  [{ escape_char: '"' }, '"a""b",\\\n', [['a"b', '\\']]],
  [MYSQL, 'a\\,b\\\nc,\\0\\b\\t\\n\\r\\Z\\q\\\\\n', [['a,b\nc', '\0\b\t\n\r\x1aq\\']]],
  [
    MYSQL,
    '\\N,"\\N"\n\\\\N,x\\N\n',
    [
      [null, null],
      ['\\N', 'xN'],
    ],
  ],
  [MYSQL, '\\"a,b\\', [['"a', 'b\\']]],
  [{ ...MYSQL, trim_whitespace: true }, ' a\\  , b \n', [['a ', 'b']]],
  [{ ...MYSQL, escape_char: '-', record_delimiter: '|\n' }, 'a,b-|\nc|\n', [['a', 'b|\nc']]],
  [{ comment_char: '#' }, '#"x\na,#\n# y,z', [['a', '#']]],
  [{ line_prefix: '>>' }, '>>a,b\nnone,"\nlead >>"c",d\n', [['a', 'b'], 'empty', ['c', 'd']]],
  [
    { quoted_empty_field_as_null: true, empty_field_as_null: false },
    '"",\nx,y\n',
    [
      [null, ''],
      ['x', 'y'],
    ],
  ],
  [{ null_strings: ['NA'], quoted_null_strings: true }, 'NA,"NA"\n', [[null, null]]],
  [{ extra_fields: 'reject' }, 'a,b,\na,b\na\n', [tooMany, ['a', 'b'], tooFew]],
  [{ extra_fields: 'reject', missing_fields_as_null: true }, 'a\na,b,c\n', [['a', null], tooMany]],
  [{ extra_fields: 'reject', num_header_lines: 1 }, 'x,y,z\na,b,c\n', [tooMany]],
  [
    { extra_fields: 'ignore', num_header_lines: 1 },
    'x,y\na,b\na,b,c\n',
    [
      ['a', 'b'],
      ['a', 'b'],
    ],
  ],
  [{ skip_empty_lines: false }, 'a,b\r\n\r\nc,d', [['a', 'b'], tooFew, ['c', 'd']]],
  [{ skip_empty_rows: false }, ',\n', [[null, null]]],
])('%j reads %j', async (options, content, expected) => {
  expect(await scan(options, content)).toEqual(expected);
});

test('the line end that follows a record which was taken as complete is no blank line', async () => {
  const scanner = await delimited.scanning.createScanner(withDefaults(delimited, { skip_empty_lines: false }), [at(1)]);
  const { state } = scanner.scan(new TextEncoder().encode('a'), undefined, true);
  expect([...scanner.scan(new TextEncoder().encode('\nb\n'), state, true).records.lines]).toEqual([1]);
});

test('a comment is not taken for the header, and HEADERS names the fields of a file that has none', async () => {
  const fields = [named('b'), named('a')];
  expect(await scan({ header: true, comment_char: '#' }, '#x,a,b\na,b\n1,2\n', fields)).toEqual([['2', '1']]);
  expect(await scan({ headers: ['A', 'b'] }, '1,2\n1,2,3\n', fields)).toEqual([['2', '1'], tooMany]);
});

test('a field is present where the record reaches it, and under a header that has it', async () => {
  const fields = [at(2), presenceOf(at(2)), presenceOf(at(3))];
  const content = 'a,\na\na,"",c\n';
  const options = { missing_fields_as_null: true };
  expect(await scan(options, content, fields)).toEqual([
    [null, true, null],
    [null, null, null],
    ['', true, true],
  ]);
  expect((await scan({ ...options, empty_field_as_missing: true }, content, fields)).map((cells) => cells[1])).toEqual([
    null,
    null,
    true,
  ]);
  expect(
    await scan(
      { header: true },
      'a,b\n1,\n',
      ['b', 'c'].map((name) => presenceOf(named(name))),
    ),
  ).toEqual([[true, null]]);
});

test('only a BLOB field may be other than UTF-8', async () => {
  const content = Buffer.from('a,\xff\n\xff,b\n', 'latin1');
  expect(await scan({}, content, [at(1), at(2, BLOB)])).toEqual([['a', 'ff'], '$1 is not valid UTF-8']);
});

test('what is written with escapes is read back, with its line numbers, wherever it is cut', async () => {
  const text = fc.array(fc.constantFrom('a', 'N', 'n', '\\', '\t', '\n', '"', 'é', 'a long run of text'), {
    maxLength: 4,
  });
  const row = fc.tuple(fc.option(fc.integer()), fc.option(text.map((parts) => parts.join(''))), fc.boolean());
  const fields = [at(1, INTEGER), at(2)];
  const options = { ...MYSQL, field_delimiter: '\t', empty_field_as_null: false };
  const scanner = await delimited.scanning.createScanner(withDefaults(delimited, options), fields);
  const property = fc.property(fc.array(row, { minLength: 1 }), fc.array(fc.nat(200)), (rows, cuts) => {
    let content = '';
    const expected = rows.map(([number, value, isQuoted]) => {
      const line = content.split('\n').length;
      const escaped = value?.replace(isQuoted ? /[\\"]/g : /[\\"\t\n]/g, '\\$&') ?? '\\N';
      content += `${number ?? '\\N'}\t${isQuoted ? `"${escaped}"` : escaped}\n`;
      return { line, cells: [number, value] };
    });
    const found = scanInPieces(
      scanner,
      fields,
      content,
      cuts.filter((cut) => cut < content.length),
    );
    // The quick reader hands the longest integers on as text.
    expect(
      found.map(({ line, cells: [number, value] }) => ({ line, cells: [number && Number(number), value] })),
    ).toEqual(expected);
  });
  fc.assert(property, { seed: 5, numRuns: 1000 });
});

test('an array in a field loads into a list column', async () => {
  const workspace = await Workspace.open();
  const { rows, errors } = await workspace.load({
    columns: 'numbers INT[][], words VARCHAR[]',
    format: "csv FIELD_DELIMITER '|'",
    select: '$1, $2[]',
    content: '[[1, 2], [], null]|[a b, "c,""d]", NULL,]\n|[]\n[1]|[]\n[[1.5]]|[]\n[]|[a\n',
  });
  expect(rows).toEqual([
    [
      [[1, 2], [], null],
      ['a b', 'c,"d]', null, null],
    ],
    [null, []],
  ]);
  expect(errors.map(({ line }) => line).sort()).toEqual([3, 4, 5]);
  const format = "csv FIELD_DELIMITER ',' OPEN_ARRAY '{' CLOSE_ARRAY '}' ARRAY_ELEMENT_DELIMITER ';'";
  const other = await workspace.load({ columns: 'a INT[]', format, select: 'INT[]($1)', content: '{1;2}\n' });
  expect(other.rows).toEqual([[[1, 2]]]);
});
