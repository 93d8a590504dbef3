import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { translateJmespath } from '../../src/pipeline-file/jmespath.ts';
import { pipelineSchema } from '../../src/pipeline-file/schema.ts';
import { translatePipelineFile } from '../../src/pipeline-file/translate.ts';
import { optionNames } from '../../src/plan/option-names.ts';
import { ScriptParser } from '../../src/sql/script.ts';
import { Semicolon, tokenize } from '../../src/sql/tokens.ts';

const parser = new ScriptParser(optionNames);
const read = (name) => readFileSync(new URL(`../../config/${name}`, import.meta.url), 'utf8');
const translate = (file) =>
  translatePipelineFile(typeof file === 'string' ? file : JSON.stringify(file, null, 1), 'p.json').text;
const optionsOf = ({ options }) => Object.fromEntries(options.map(({ name, value }) => [name, value]));
const fileWith = ({ group = {}, column = 'a', ...rest }) => ({
  version: 2,
  source: { type: 'local', file_groups: { g: group } },
  transform: { file_groups: { g: { tables: { t: { columns: { c: column } } } } } },
  ...rest,
});

test('config/pipeline.schema.json is sound and current (npm run docs)', () => {
  expect(JSON.parse(read('pipeline.schema.json'))).toEqual(pipelineSchema);
  expect(new Ajv({ allowUnionTypes: true, strictTypes: true }).compile(pipelineSchema)).toBeTypeOf('function');
});

test("the sample reads its topic in LAT's consumer group", () => {
  const [{ pipeline, spec }, start] = parser.parse(translate(read('kafka.sample.yaml')));
  expect([pipeline.name, start.kind]).toEqual(['clicks_events', 'start-pipeline']);
  expect(optionsOf(spec.source)).toEqual({
    bootstrap_servers: expect.stringContaining('{KAFKA_BROKERS}'),
    config: '{"auto.offset.reset":"earliest"}',
    group_id: 'ocient-lat-clicks',
    topic: 'events',
  });
  expect(spec.into.map(({ table }) => table)).toEqual([['views'], ['purchases']]);
});

test("LAT's keys become options, and a group's take the place of the source's", () => {
  const group = {
    prefix: 'in',
    file_matcher_syntax: 'regex',
    file_matcher_pattern: 'in/.*\\.csv',
    sort_type: 'metadata',
  };
  const [{ pipeline, spec }, start] = parser.parse(
    translate({
      version: 2,
      mode: 'continuous',
      error_limit: -1,
      source: { type: 's3', bucket: 'b', prefix: 'other', file_groups: { g: group } },
      extract: { g: { record_type: 'delimited', num_header_lines: 1, field_delimiter: '\t', empty_as_null: false } },
      transform: {
        database: 'd',
        schema: 's',
        file_groups: {
          g: {
            tables: Object.fromEntries(
              ['t', 'x."a.b"', 'e.x.t'].map((name) => [name, { columns: { '"My Col"': 'a' } }]),
            ),
          },
        },
      },
      sink: { type: 'ocient', remotes: ['127.0.0.1:5050'] },
    }),
  );
  expect([pipeline.name, spec.mode, start.errorLimit]).toEqual(['p_g', 'continuous', -1]);
  expect(optionsOf(spec.source)).toEqual({ bucket: 'b', prefix: 'in', filter_regex: '.*\\.csv', sort_by: 'modified' });
  expect(optionsOf(spec.format)).toEqual({
    num_header_lines: 1,
    header: true,
    field_delimiter: '\t',
    empty_field_as_null: false,
  });
  expect(spec.into.map(({ table }) => table.join('/'))).toEqual(['d/s/t', 'd/x/a.b', 'e/x/t']);
  expect(spec.into[0].items[0].alias.name).toBe('My Col');
});

test.each([
  ['a.b[0]', '$"a"."b"[1]'],
  ['"a-\\"b"[1][2].c', '$"a-""b"[2][3]."c"'],
  ['[0]', '$1'],
  ['@', '$0'],
  ["not_null(a, 'it\\'s', `1.5`, `null`)", `COALESCE($"a", 'it''s', 1.5, NULL)`],
])('JMESPath %s is %s', (jmespath, sql) => {
  expect(translateJmespath(jmespath)).toBe(sql);
});

test.each([
  [
    { column: 'a[].b' },
    'line 15: transform.file_groups.g.tables.t.columns.c: This JMESPath is not supported: flattening',
  ],
  [{ column: 'a[-1]' }, 'an index from the end'],
  [{ column: 'a[1:]' }, 'a slice'],
  [{ column: 'a[?b]' }, 'a filter in brackets'],
  [{ column: 'a | b' }, 'a pipe'],
  [{ column: 'a || b' }, 'something other than a comparison'],
  [{ column: 'sort_by(a, &b)' }, 'the function sort_by'],
  [{ column: 'a == `9007199254740993`' }, 'more than 15 digits'],
  [{ column: 'a b' }, 'This is not JMESPath, nor SQL'],
  [{ column: 1 }, 'columns.c: This must be text or a mapping'],
  [{ column: '$a; DROP TABLE t' }, 'cannot have a semicolon'],
  [{ column: '$a) AS c INTO u SELECT ($a' }, 'A ) closes nothing'],
  [{ column: { sql: "LIST('\\')) AS c; DROP TABLE t; --')" } }, 'A ) closes nothing'],
  [{ column: '$a /*' }, 'A /* is never closed'],
  [{ version: 1 }, 'p.json, line 2: version: This must be 2.'],
  [{ version: undefined }, 'version: This is missing.'],
  [{ group: { prefx: 'a' } }, 'line 7: source.file_groups.g.prefx: There is no such key. Did you mean prefix?'],
  [{ group: { sort_type: 'metadata', sort_by: 'created' } }, 'sort_type: This says the same as sort_by'],
  [{ source: { type: 'ftp' } }, 'source.type: This must be one of: local, filesystem, s3, kafka'],
  [{ source: { type: 'kafka' } }, 'transform.file_groups: A source of type kafka takes topics'],
  [{ source: { type: 'local', file_groups: { g: {}, h: {} } } }, 'source.file_groups.h: This is not in transform'],
  [{ extract: { G2: {} } }, 'extract.G2: This is not in transform.file_groups. Did you mean g?'],
  [{ extract: { g: { header: true } } }, 'extract.g.header: There is no such key'],
  [{ extract: { g: { record_type: 'fixed', widths: [1, 0] } } }, 'extract.g.widths.1: This must be >= 1'],
  [
    { extract: { g: { record_type: 'csv', exclude_columns: ['a'] } } },
    'columns.c: This uses a field that is in exclude_columns',
  ],
  [{ sink: { type: 'file' } }, 'sink.type: This must be one of'],
])('%j is refused', (parts, message) => {
  expect(() => translate(fileWith(parts))).toThrow(message);
});

test.each([
  'a: "hunter2" hunter2',
  'a: *hunter2',
  'a: !hunter2 b',
  'a: |hunter2',
  '{"a": 1, "a": "hunter2"}',
  'hunter2',
  '',
])('broken YAML is not quoted: %s', (text) => {
  expect(() => translate(text)).toThrow(/^p\.json(?!.*hunter2)/s);
});

test('no name, option or expression becomes more than itself', () => {
  const pieces = [
    "'",
    '"',
    '`',
    '\\',
    ';',
    '--',
    '/*',
    '*/',
    '\n',
    '\r',
    '\0',
    '(',
    ')',
    '$$',
    '$a',
    'e',
    ' ',
    'LIST',
    'COPY INTO',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 7 }).map((each) => each.join(''));
  fc.assert(
    fc.property(text, (hostile) => {
      const file = fileWith({ source: { type: 'local', file_groups: { [hostile]: { prefix: hostile } } } });
      file.transform.file_groups = {
        [hostile]: { tables: { t: { columns: { [`c${hostile}`]: JSON.stringify(hostile) } } } },
      };
      const [{ pipeline, spec }, ...rest] = parser.parse(translate(file));
      expect([pipeline.name, optionsOf(spec.source), spec.into[0].items[0].alias.name, rest.length]).toEqual([
        `p_${hostile}`,
        { prefix: hostile },
        `c${hostile}`,
        1,
      ]);

      let sql = '';
      try {
        sql = translate(fileWith({ column: { sql: hostile } }));
      } catch (error) {
        return void expect(error.message).toContain('columns.c: ');
      }
      const tokens = tokenize(sql);
      expect(tokens.filter(({ tokenType }) => tokenType === Semicolon)).toHaveLength(2);
      expect(
        tokens
          .slice(-8)
          .map(({ image }) => image)
          .join(' '),
      ).toBe(') AS "c" ; START PIPELINE "p_g" ;');
    }),
    { seed: 5, numRuns: 300 },
  );
});
