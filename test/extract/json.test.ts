import { describe, expect, test } from 'vitest';
import { load, Workspace } from '../support/workspace.ts';

const ids = { columns: 'id INT', format: 'json', select: '$id' };

describe('selectors', () => {
  test('paths, quoted names, elements and arrays', async () => {
    const { rows } = await load({
      columns:
        'city VARCHAR, name VARCHAR, second INT, list INT[], prices DECIMAL(20,3)[], grid INT[][], absent VARCHAR, raw JSON, last VARCHAR',
      format: 'json',
      select:
        '$user.address.city, $"Full Name", $tags[2], $tags[], $items[].price, $grid[][], $user.nope.deeper, $user, $tags[-1]',
      content:
        '{"user":{"address":{"city":"Oslo"}},"Full Name":"A \\"B\\" \\u00e9","tags":[1,2,3],"items":[{"price":12345678901234567.891},{}],"grid":[[1],[],null]}\n',
    });
    expect(rows).toEqual([
      [
        'Oslo',
        'A "B" é',
        2,
        [1, 2, 3],
        ['12345678901234567.891', null],
        [[1], [], null],
        null,
        '{"address":{"city":"Oslo"}}',
        '3',
      ],
    ]);
  });

  test('structs and maps keep their digits, and are converted strictly', async () => {
    const { rows, errors } = await load({
      columns: 's STRUCT(id BIGINT, "when" DATE), m MAP(VARCHAR, INT)',
      format: 'json',
      select: '$s, $m',
      content: '{"s":{"ID":9007199254740993},"m":{"a":1}}\n{"s":{"id":1.5}}\n{"m":[1]}\n',
    });
    expect(rows).toEqual([[{ id: '9007199254740993', when: null }, [{ key: 'a', value: 1 }]]]);
    expect(errors.map(({ message }) => message)).toEqual([
      expect.stringMatching(/"1.5" is not a whole number/),
      '$m: [1] is not an object',
    ]);
  });

  test('in structs and maps too the last of equal keys counts, and numbers suit a decimal comma', async () => {
    const { rows, errors } = await load({
      columns: 's STRUCT(a DOUBLE[]), m MAP(VARCHAR, INT), n DOUBLE',
      format: "json DECIMAL_SEPARATOR ','",
      select: '$s, $m, $n',
      content: [
        '{"s":{"a":["1"],"a":["2,5"]},"m":{"k":"1","\\u006b":"2"},"n":1.125}',
        '{"s":{"a":["1"],"A":["2"]},"n":"0,5"}',
        '{"s":{"a":["7",1.125]},"m":{"k":"3"}}\n',
      ].join('\n'),
    });
    expect(errors).toEqual([]);
    expect(rows).toEqual([
      [{ a: [2.5] }, [{ key: 'k', value: 2 }], 1.125],
      [{ a: [1] }, null, 0.5],
      [{ a: [7, 1.125] }, [{ key: 'k', value: 3 }], null],
    ]);
  });

  test('an exact name wins, then a unique one in another case, and of equal keys the last', async () => {
    const { rows, errors } = await load({
      ...ids,
      content: '{"ID":1,"id":2,"Id":3}\n{"ID":4}\n{"ID":5,"Id":6}\n{"id":7,"id":8}\n{"\\u0069d":9}\n{"id":null}\n{}\n',
    });
    expect(rows.flat()).toEqual([2, 4, 8, 9, null, null]);
    expect(errors).toMatchObject([{ line: 3, message: 'the name id is ambiguous: the record has "ID" and "Id"' }]);
  });

  test('a name that matches nothing is reported', async () => {
    const workspace = await Workspace.open();
    await workspace.load({ ...ids, content: '{"idd":1}\n' });
    expect(workspace.logs.join('\n')).toMatch(/\$id matched no value/);
  });

  test('arrays as records are taken by position', async () => {
    const { rows } = await load({
      columns: 'a INT, b VARCHAR',
      format: 'json',
      select: '$1, $2',
      content: '[1,"x"]\n[2,"y"]\n',
    });
    expect(rows).toEqual([
      [1, 'x'],
      [2, 'y'],
    ]);
  });
});

describe('a broken record costs that record alone', () => {
  test.each([
    ['T3: garbage', '{"id":1}\ngarbage here\n{"id":3}\n', 2, 'garbage here'],
    ['an unclosed brace', '{"id":1}\n{"id":2\n{"id":3}\n', 2, '{"id":2'],
    ['a line cut after a colon', '{"id":1}\n{"id":\n{"id":3}\n', 2, '{"id":'],
    ['an unclosed string', '{"id":1}\n{"id":"2}\n{"id":3}\n', 2, '{"id":"2}'],
    ['a line that starts with a number', '{"id":1}\n404 not found\n{"id":3}\n', 2, '404 not found'],
    ['a value that is no object', '{"id":1}\n[2]\n{"id":3}\n', 2, '[2]'],
    ['half a surrogate pair', '{"id":1}\n{"id":"\\ud800"}\n{"id":3}\n', 2, '{"id":"\\ud800"}'],
    [
      'an indented record, whose parts are not records',
      '{"id":1}\n{\n  "x": oops,\n  "y": [\n    {"id": 9}\n  ]\n}\n{"id":3}',
      2,
      '{\n  "x": oops,\n  "y": [\n    {"id": 9}\n  ]\n}',
    ],
    ['an element of a one-line array', '[{"id":1},{"id":oops},{"id":3}]', 1, '{"id":oops}'],
    ['an unclosed element of a one-line array', '[{"id":1},{"id":2,{"id":3}]', 1, '{"id":2,'],
    [
      'an element of an indented array',
      '[\n  {"id":1},\n  {\n    "id": 2,,\n  },\n  {"id":3}\n]\n',
      3,
      '  {\n    "id": 2,,\n  },',
    ],
    [
      'the last element of an indented array',
      '[\n  {"id":1},\n  {"id":3},\n  {\n    "id": ,\n  }\n]\n',
      4,
      '  {\n    "id": ,\n  }',
    ],
    ['a file cut short in a record', '{"id":1}\n{"id":3}\n{"id":4', 3, '{"id":4'],
    ['a file cut short in its array', '[{"id":1},{"id":3},', 1, ''],
    [
      'nesting past the limit',
      `{"id":1}\n{"id":${'['.repeat(1000)}${']'.repeat(1000)}}\n{"id":3,"x":${'['.repeat(999)}${']'.repeat(999)}}\n`,
      2,
      expect.any(String),
    ],
  ])('%s', async (_, content, line, raw) => {
    const { rows, errors } = await load({ ...ids, content });
    expect(rows.flat()).toEqual([1, 3]);
    expect(errors).toMatchObject([{ line, raw }]);
  });
});
