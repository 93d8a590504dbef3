import { describe, expect, test } from 'vitest';
import { load, Workspace } from '../support/workspace.ts';

const people = {
  columns: 'id INT, name VARCHAR, score DOUBLE, day DATE',
  format: 'csv HEADER',
  select: '$id, $name, $score, $day',
};
const PEOPLE = [
  [1, 'Ada', 1234.5, '2020-04-03'],
  [2, 'Bo', 0.25, '2020-12-31'],
];
const pairs = { columns: 'a INT, b VARCHAR', format: 'csv', select: '$1, $2' };

describe('files as people save them', () => {
  test.each(
    Object.entries({
      clean: 'id,name,score,day\n1,Ada,1234.5,2020-04-03\n2,Bo,0.25,2020-12-31\n',
      'a BOM, mixed line ends and no last one':
        '\ufeffid,name,score,day\r\n1,Ada,1234.5,2020-04-03\r2,Bo,0.25,2020-12-31',
      'semicolons, decimal commas and days first':
        'id;name;score;day\n1;Ada;1.234,5;03.04.2020\n2;Bo;0,25;31.12.2020\n',
      'tabs and months first': 'id\tname\tscore\tday\n1\tAda\t1,234.50\t4/3/2020\n2\tBo\t.25\t12/31/2020\n',
      'pipes and month names': 'id|name|score|day\n1|Ada|1234.5|3 Apr 2020\n2|Bo|2.5e-1|December 31, 2020\n',
      'a title, and columns in another order and case':
        'Scores, by day\n\n Day ,NAME,Id,extra,Score\n2020/04/03,Ada,1,x,1234.5\n20201231,Bo,2,y,0.25\n',
      'empty rows, trailing delimiters and padding':
        'id,name,score,day,\n\n 1 ,Ada, 1234.5,2020-04-03 ,\n,,,,\n  \n2.0,Bo,0.25,2020-12-31 00:00:00,\n\n',
      'a space after each comma, and a typographic minus':
        'id, "name", score, day\n1, Ada, "1,234.5", 2020-04-03\n2, "Bo", 25e\u22122, 2020-12-31\n',
      "Excel's sep line, and every field quoted":
        'sep=;\n"id";"name";"score";"day"\n"1";"Ada";"1234.5";"2020-04-03"\n"2";"Bo";"0.25";"2020-12-31"\n',
    }),
  )('%s', async (_, content) => {
    expect(await load({ ...people, content })).toEqual({ rows: PEOPLE, errors: [] });
  });

  test('with a decimal comma elsewhere in the file, 1.234 is over a thousand', async () => {
    const { rows } = await load({
      columns: 'a INT, b DOUBLE',
      format: 'csv',
      select: '$1, $2',
      content: '1;1.234\n2;2,5\n3;1,234\n',
    });
    expect(rows).toEqual([
      [1, 1234],
      [2, 2.5],
      [3, 1.234],
    ]);
  });

  test('what is ambiguous is rejected with the option that settles it', async () => {
    const content = 'id,name,score,day\n1,Ada,"1,234",2020-01-01\n2,Bo,1,03/04/2020\n1.000,Cy,1,2020-01-01\n';
    const { errors } = await load({ ...people, content });
    expect(errors.map(({ column, message }) => [column, /ambiguous.*State (\w+)/.exec(message)?.[1]])).toEqual([
      ['score', 'DECIMAL_SEPARATOR'],
      ['day', 'DATE_FORMAT'],
      ['id', 'DECIMAL_SEPARATOR'],
    ]);
    const { rows } = await load({
      ...people,
      format: "csv HEADER DECIMAL_SEPARATOR '.' DATE_FORMAT 'dd/MM/yyyy'",
      content,
    });
    expect(rows).toEqual([
      [1, 'Ada', 1234, '2020-01-01'],
      [2, 'Bo', 1, '2020-04-03'],
      [1, 'Cy', 1, '2020-01-01'],
    ]);
  });

  test.each([
    [
      '1;a,b\n2;c,d\n',
      [
        [1, 'a,b'],
        [2, 'c,d'],
      ],
    ],
    [
      '1,a|b|c\n2,d|e|f\n',
      [
        [1, 'a|b|c'],
        [2, 'd|e|f'],
      ],
    ],
    [
      '1,a;b\n2,c\n',
      [
        [1, 'a;b'],
        [2, 'c'],
      ],
    ],
  ])('without a header, the delimiter of %j is the one that fits the types', async (content, rows) => {
    expect(await load({ ...pairs, content })).toEqual({ rows, errors: [] });
  });

  test.each([
    [{ ...pairs, columns: 'a VARCHAR, b VARCHAR', content: 'a,b;c\nd,e;f\n' }, /"," or by ";". State FIELD_DELIMITER/],
    [
      { ...pairs, columns: 'a VARCHAR, b VARCHAR', content: 'u1,red|blue,2020\nu2,a|b,2021\n' },
      /State FIELD_DELIMITER/,
    ],
    [{ ...people, content: 'x,y\n1,2\n' }, /no header with the names id, name, score, day.*x,y/],
    [
      { ...people, content: 'ID,Id,name,score,day\n1,2,a,1,2020-01-01\n' },
      /\$id is ambiguous.*"ID" \(field 1\) and "Id"/,
    ],
    [{ ...people, content: Buffer.from('\ufeffid,name\n', 'utf16le') }, /UTF-16/],
  ])('a file that cannot be read fails a batch with the cause %#', async (job, message) => {
    await expect(load(job)).rejects.toThrow(message);
  });

  test('a title is passed over where fields are selected by position, and a narrow header is not one', async () => {
    const workspace = await Workspace.open();
    const job = { columns: 'a VARCHAR, b VARCHAR', format: 'csv HEADER', select: '$1, $2' };
    for (const top of ['Report\n\nid,name,n', 'Report,,\n,,\nid,name,n', 'id,,', 'id'])
      expect((await workspace.load({ ...job, content: `${top}\n1,x,\n` })).rows, top).toEqual([['1', 'x']]);
  });

  test('a position or a member that no record has is reported', async () => {
    const workspace = await Workspace.open();
    const { errors } = await workspace.load({ ...pairs, select: '$1, $5', content: '1,x\n' });
    expect(errors).toMatchObject([{ message: 'the record has 2 fields, and 5 are expected' }]);
    await workspace.load({ ...pairs, format: 'json', select: '$a, $o.typo', content: '{"a":1,"o":{"type":2}}\n' });
    expect(workspace.logs.join('\n')).toContain('$o.typo matched no value');
  });

  test('a name in words matches its selector, and spaces that the header lacks are data', async () => {
    const { rows } = await load({
      ...pairs,
      format: 'csv HEADER',
      select: '$order_id, $full_name',
      content: 'Order ID,Full-Name\n1, Ada\n',
    });
    expect(rows).toEqual([[1, ' Ada']]);
  });

  test('a row of data that holds the names is not taken for the header', async () => {
    const content = 'name,kind\nid,int\nname,type\n';
    const { rows } = await load({
      columns: 'a VARCHAR, b VARCHAR',
      format: 'csv HEADER',
      select: '$name, $type',
      content,
    });
    expect(rows).toEqual([
      ['id', null],
      ['name', null],
    ]);
  });

  test('an exact name wins over one in another case, and a missing one is NULL and reported', async () => {
    const workspace = await Workspace.open();
    const { rows } = await workspace.load({ ...people, content: 'ID,id,name,scor,day\n1,2,a,1,2020-01-01\n' });
    expect(rows).toEqual([[2, 'a', null, '2020-01-01']]);
    expect(workspace.logs.join('\n')).toMatch(/the header has no \$score, so it is NULL. Did you mean scor\?/);
  });
});

describe('fields', () => {
  test('an unquoted empty field is NULL, and a quoted one is the empty string', async () => {
    expect((await load({ ...pairs, content: '1,\n2,""\n"",x\n' })).rows).toEqual([
      [1, null],
      [2, ''],
      [null, 'x'],
    ]);
  });

  test.each([
    [
      "FIELD_DELIMITER '||' RECORD_DELIMITER '<EOR>'",
      '1||a|b\nc<EOR>2||"x||<EOR>"<EOR>',
      [
        [1, 'a|b\nc'],
        [2, 'x||<EOR>'],
      ],
    ],
    [
      "FIELD_DELIMITER '|' RECORD_DELIMITER e'|\\n'",
      '1|a|\n2|b|\n',
      [
        [1, 'a'],
        [2, 'b'],
      ],
    ],
    ['NUM_HEADER_LINES 2', 'title\n"a\nb",c\n1,x\n', [[1, 'x']]],
    [
      "FIELD_OPTIONALLY_ENCLOSED_BY ''",
      '1,"a\n2,b"\n',
      [
        [1, '"a'],
        [2, 'b"'],
      ],
    ],
    [
      "NULL_STRINGS ['NA', '-9999']",
      'NA,NA\n-9999,"NA"\n',
      [
        [null, null],
        [null, 'NA'],
      ],
    ],
    [
      'TRIM_WHITESPACE',
      '1,  a b \n2, " c,d " \n',
      [
        [1, 'a b'],
        [2, ' c,d '],
      ],
    ],
    [
      'EMPTY_FIELD_AS_NULL false',
      '1,\n,x\n',
      [
        [1, ''],
        [null, 'x'],
      ],
    ],
    [
      'MISSING_FIELDS_AS_NULL',
      '1\n2,b\n',
      [
        [1, null],
        [2, 'b'],
      ],
    ],
    [
      'SKIP_EMPTY_ROWS false',
      ',\n2,b\n',
      [
        [null, null],
        [2, 'b'],
      ],
    ],
  ])('%s', async (options, content, rows) => {
    expect(await load({ ...pairs, format: `csv ${options}`, content })).toEqual({ rows, errors: [] });
  });

  test('$0 is the whole record, and a field can be read as several types', async () => {
    const { rows } = await load({
      columns: 'a VARCHAR, b INT, c VARCHAR, n BIGINT',
      format: 'csv',
      select: "$0, $1, $1, METADATA('line_number')",
      content: '\n007,"x"\n',
    });
    expect(rows).toEqual([['007,"x"', 7, '007', 2]]);
  });
});

describe('a broken record costs that record alone', () => {
  test.each([
    ['T3: garbage', 'garbage', /has 1 field, and 2 are expected/],
    ['a quote that is never closed', '2,"open', /never closed/],
    ['text after a closing quote', '2,"a"b', /does not end at its closing quote/],
    ['a field too many', '2,Smith, Jo', /has 3 fields, and 2 are expected/],
    ['a value of the wrong type', 'two,b', /"two" is not a number/],
  ])('%s', async (_, raw, message) => {
    const { rows, errors } = await load({
      ...pairs,
      format: 'csv NUM_HEADER_LINES 1',
      content: `a,b\n1,x\n${raw}\n3,y\n4,z\n`,
    });
    expect(rows).toEqual([
      [1, 'x'],
      [3, 'y'],
      [4, 'z'],
    ]);
    expect(errors).toMatchObject([{ line: 3, raw, message: expect.stringMatching(message) }]);
  });

  test('an unclosed quote before other quoted fields', async () => {
    const { rows, errors } = await load({ ...pairs, content: '1,"open\n2,plain\n3,"quoted"\n' });
    expect(rows).toEqual([
      [2, 'plain'],
      [3, 'quoted'],
    ]);
    expect(errors).toMatchObject([{ line: 1, raw: '1,"open' }]);
  });

  test('bytes that are not UTF-8 are kept as they were', async () => {
    const workspace = await Workspace.open();
    const { rows } = await workspace.load({
      ...pairs,
      content: Buffer.from('1,a rather long value\n2,a long caf\xe9 name here\n3,another long value\n', 'latin1'),
    });
    expect(rows).toEqual([
      [1, 'a rather long value'],
      [3, 'another long value'],
    ]);
    expect(await workspace.column('SELECT raw_bytes FROM sys.pipeline_errors')).toEqual([
      '2,a long caf\\xE9 name here',
    ]);
  });
});
