import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

test('fixed-width lines load by WIDTHS and by SUBSTRING', async () => {
  const workspace = await Workspace.open();
  const job = {
    columns: 'name VARCHAR, day DATE, amount DECIMAL(6, 2), count INT',
    content: '\ufeffNAME DAY     AMOUNTN\r\nZoë  20240229001.5007\r\n\r\n  Bob20240301 -2.25\r\nEve  20240302  many 1',
  };
  const rows = [
    ['Zoë', '2024-02-29', '1.50', 7],
    ['Bob', '2024-03-01', '-2.25', null],
  ];
  const byWidths = await workspace.load({
    ...job,
    format: 'fixed WIDTHS [5, 8, 6, 2] NUM_HEADER_LINES 1',
    select: "$1, TO_DATE($2, 'yyyyMMdd', 'java'), $3, $4",
  });
  expect(byWidths).toMatchObject({ rows, errors: [{ line: 5, column: 'amount', raw: 'Eve  20240302  many 1' }] });
  const bySubstring = await workspace.load({
    ...job,
    format: 'fixed_width NUM_HEADER_LINES 1',
    select:
      "TRIM(SUBSTRING($0, 1, 5)), TO_DATE(SUBSTRING($0, 6, 8), 'yyyyMMdd', 'java'), SUBSTRING($0, 14, 6), SUBSTRING($0, 20, 2)",
  });
  expect(bySubstring).toEqual(byWidths);

  const padded = { columns: 'a VARCHAR, b VARCHAR', select: '$1, $2', content: '* a*NA**\n****\n' };
  const load = async (options) => (await workspace.load({ ...padded, format: `fixed WIDTHS [4, 4] ${options}` })).rows;
  expect(await load("PADDING_CHARACTER '*' NULL_STRINGS 'NA' EMPTY_FIELD_AS_NULL FALSE")).toEqual([
    [' a', null],
    ['', ''],
  ]);
  expect(await load('AUTO_TRIM_PADDING FALSE')).toEqual([
    ['* a*', 'NA**'],
    ['****', null],
  ]);
});

test.each(['big', 'little'])('%s-endian numbers of every width arrive exactly', async (endianness) => {
  const kinds = [1, 2, 3, 4, 5, 6, 7, 8].flatMap((width) => [
    ['int', width],
    ['uint', width],
  ]);
  const patterns = ['00', 'ff', '80', '7f', '9c'].map(
    (first) => first + (first === '9c' ? '0123456789abcd' : (/f$/.test(first) ? 'ff' : '00').repeat(7)),
  );
  const floats = [
    [0.5, 0.1],
    [-0, Number.MIN_VALUE],
    [Infinity, NaN],
    [2 ** -149, -Infinity],
    [1e10, 1e300],
  ];
  const inOrder = (bytes) => (endianness === 'big' ? bytes : bytes.reverse());
  const records = patterns.flatMap((hex, index) => {
    const reals = Buffer.alloc(12);
    reals.writeFloatBE(floats[index][0]);
    reals.writeDoubleBE(floats[index][1], 4);
    const integers = kinds.map(([, width]) => Buffer.from(hex.slice(0, width * 2), 'hex'));
    return [...integers, reals.subarray(0, 4), reals.subarray(4)].map(inOrder);
  });
  const workspace = await Workspace.open();
  const { rows, errors } = await workspace.load({
    columns: `${kinds.map((_, index) => `c${index} HUGEINT`)}, f DOUBLE, d DOUBLE`,
    format: `binary RECORD_LENGTH 84 WIDTHS [${kinds.map(([, width]) => width)}, 4, 8]
      FIELD_TYPES [${kinds.map(([kind]) => `'${kind}'`)}, 'float', 'float'] ENDIANNESS ${endianness}`,
    select: Array.from({ length: 18 }, (_, index) => `$${index + 1}`).join(),
    content: Buffer.concat(records),
  });
  expect(errors).toEqual([]);
  expect(rows.map((row) => row.slice(0, 16).map(BigInt))).toEqual(
    patterns.map((hex) =>
      kinds.map(([kind, width]) =>
        BigInt[kind === 'int' ? 'asIntN' : 'asUintN'](width * 8, BigInt(`0x${hex.slice(0, width * 2)}`)),
      ),
    ),
  );
  expect(rows.map((row) => row.slice(16).map(Number))).toEqual(floats);
});

test('binary records give text, bytes and pieces of $0, and a short last one is rejected', async () => {
  const workspace = await Workspace.open();
  // It starts as a UTF-16 file does.
  const content = Buffer.from('\xff\xfe\xc3\xa9 \x00012\x00\x01\xff   345\x01\x02', 'latin1');
  const job = { columns: 'tag BLOB, name VARCHAR, count INT', content, name: 'a.bin' };
  const fields = await workspace.load({
    ...job,
    format: "binary RECORD_LENGTH 9 WIDTHS [2, 4, 3] FIELD_TYPES ['bytes', 'text', 'text']",
    select: '$1, $2, $3',
  });
  expect(fields.rows).toEqual([['\\xFF\\xFE', 'é', 12]]);
  expect(fields.errors.map(({ line, message }) => [line, message])).toEqual([
    [2, expect.stringContaining('$2 is not valid UTF-8')],
    [3, 'the record has 2 bytes, and RECORD_LENGTH is 9'],
  ]);
  const pieces = await workspace.load({
    ...job,
    format: 'binary RECORD_LENGTH 9',
    select: 'SUBSTRING($0, 1, 2), SUBSTRING($0, 3, 2), SUBSTRING($0, 7, 3)',
  });
  expect(pieces.rows).toEqual(fields.rows);
  expect(pieces.errors.map(({ line }) => line).sort()).toEqual([2, 3]);

  const ebcdic = {
    columns: 'name VARCHAR, count INT',
    select: '$1, $2',
    name: 'a.bin',
    content: Buffer.from('e99653ba4040f0f4f2', 'hex'),
  };
  const load = async (name) =>
    (await workspace.load({ ...ebcdic, format: `binary RECORD_LENGTH 9 WIDTHS [6, 3] CHARSET_NAME '${name}'` })).rows;
  expect(await load('IBM037')).toEqual([['Zoë[', 42]]);
  expect(await load('IBM1047')).toEqual([['ZoëÝ', 42]]);
});

test('options that do not fit together are refused', async () => {
  const workspace = await Workspace.open();
  for (const [format, select, message] of [
    ['fixed', '$1', '$1 needs the WIDTHS option'],
    ['fixed WIDTHS [1]', '$2', 'WIDTHS has 1 field, so there is no $2'],
    ['fixed WIDTHS [1]', '$a', '$a selects nothing'],
    ['fixed WIDTHS [0]', '$1', 'WIDTHS must be >= 1'],
    ["fixed WIDTHS [1] PADDING_CHARACTER '0'", '$1', 'would change numbers'],
    ['binary RECORD_LENGTH 2 AUTO_TRIM_PADDING', '$0', 'AUTO_TRIM_PADDING is for the fields of WIDTHS'],
    ['binary RECORD_LENGTH 2 WIDTHS [3]', '$1', 'more than RECORD_LENGTH'],
    ["binary RECORD_LENGTH 2 WIDTHS [2] FIELD_TYPES 'int'", '$1', 'need ENDIANNESS'],
    ["binary RECORD_LENGTH 2 WIDTHS [2] FIELD_TYPES 'float'", '$1', 'A float has 4 or 8 bytes'],
    ["binary RECORD_LENGTH 2 CHARSET_NAME 'ibm037'", '$0', 'state WIDTHS'],
  ])
    await expect(workspace.load({ columns: 'a VARCHAR', format, select })).rejects.toThrow(message);
});
