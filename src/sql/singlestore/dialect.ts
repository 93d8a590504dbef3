import type { Dialect } from '../dialect.ts';
import { readClauses } from './clauses.ts';
import { Cursor } from './cursor.ts';
import { formatOf } from './format.ts';
import { intoOf } from './into.ts';
import { sourceOf } from './source.ts';

export const singleStore: Dialect = {
  parse(tokens) {
    const cursor = new Cursor(tokens);
    if (!cursor.take('CREATE')) return undefined;
    const orReplace = cursor.take('OR REPLACE');
    cursor.take('AGGREGATOR');
    if (!cursor.take('PIPELINE')) return undefined;
    const ifNotExists = cursor.take('IF NOT EXISTS');
    const nameLength = cursor.peek(1) === '.' ? 3 : 1;
    if (cursor.peek(nameLength) !== 'AS' || cursor.peek(nameLength + 1) !== 'LOAD') return undefined;
    const [pipeline, database] = cursor.separated('.').reverse();
    cursor.expect('AS LOAD DATA');
    const clauses = readClauses(cursor);
    const { source, registryLogin } = sourceOf(clauses);
    return {
      kind: 'create-pipeline',
      pipeline: { ...pipeline, database: database?.name },
      orReplace,
      ifNotExists,
      spec: {
        mode: 'continuous',
        source,
        format: formatOf(clauses, registryLogin),
        into: [intoOf(clauses)],
        errors: { limit: 0, skipped: [...clauses.skipped].sort() },
      },
    };
  },
};
