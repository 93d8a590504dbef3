import { build } from 'esbuild';
import { DATE, DOUBLE, INTEGER, TEXT, TIMESTAMP } from '../../src/core/column-type.ts';
import type { DigitLayout, Field } from '../../src/core/field.ts';
import { quoteText } from '../../src/core/sql-text.ts';
import { onlyFile } from '../inputs/write.ts';
import type { ExtractJob } from '../programs/extract.ts';
import { type Case, speed } from '../suite/case.ts';
import { counting, integersOf } from '../suite/outputs.ts';
import { programPath } from '../suite/program.ts';
import { type Load, ORDER_FIELDS, ORDERS, WEATHER, WEATHER_FIELDS } from './loads.ts';

/** Both sides parse every field on one thread, and give each one's count of values and one's sum. */
function extractCase(load: Load, names: readonly string[], job: ExtractJob): Case {
  return {
    name: `extract-${job.format}`,
    async setUp(stage) {
      const folder = await stage.input(load.input);
      const [outfile, answer] = [stage.path('extract.cjs'), quoteText(stage.path('counts.parquet'))];
      // `minifySyntax` puts constants in the place of their names, as it does in the product's own bundle.
      const options = { bundle: true, minifySyntax: true, platform: 'node' } as const;
      await build({ ...options, entryPoints: [programPath('extract.ts')], outfile, logLevel: 'error' });
      const counts = names.map((name, index) => `count(${name}) AS "${index}"`);
      const query = `SELECT ${counts}, sum(${names[job.summed]})::BIGINT AS sum ${load.query(folder)}`;
      return {
        rows: stage.scaled(load.input.rows),
        ours: counting(() => stage.ours(outfile, onlyFile(folder), JSON.stringify(job))),
        peers: [
          {
            name: `DuckDB's \`read_${job.format}\`, per core`,
            compare: speed(2, 'cpuSeconds'),
            run: () => stage.node('duckdb.mjs', ':memory:', `SET threads = 1; COPY (${query}) TO ${answer}`).ended,
            output: () => integersOf(`FROM ${answer}`),
          },
        ],
      };
    },
  };
}

const COMPACT_DATE: DigitLayout = [
  { unit: 'year', minDigits: 4, maxDigits: 4 },
  { unit: 'month', minDigits: 2, maxDigits: 2 },
  { unit: 'day', minDigits: 2, maxDigits: 2 },
];

export const EXTRACT_CASES: readonly Case[] = [
  extractCase(WEATHER, WEATHER_FIELDS, {
    format: 'csv',
    options: { num_header_lines: 1 },
    fields: [TEXT, DATE, TEXT, INTEGER, TEXT, TEXT, TEXT, TEXT].map(
      (type, at): Field => ({
        path: [{ kind: 'index', index: at + 1 }],
        type,
        layout: type === DATE ? COMPACT_DATE : undefined,
      }),
    ),
    summed: 3,
  }),
  extractCase(ORDERS, ORDER_FIELDS, {
    format: 'json',
    options: {},
    fields: [INTEGER, INTEGER, INTEGER, DOUBLE, DOUBLE, DOUBLE, DOUBLE, TIMESTAMP, INTEGER].map(
      (type, at): Field => ({ path: [{ kind: 'name', name: ORDER_FIELDS[at] }], type }),
    ),
    summed: 1,
  }),
];
