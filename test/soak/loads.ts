// The tables of a soak, and what each must hold. It shares no code with the engine.
import { join } from 'node:path';
import { COLUMNS } from '../support/checker.ts';

const KEYS = 1000;
const GROUPS = 100;

/** `apply` does to a map of amounts what a good record does to the table. `field` gives a field's name in SQL. */
const APPEND = {
  columns: COLUMNS,
  select: (field) => ['stream', 'n', 'amount', 'note'].map(field).join(', '),
  clauses: () => '',
  apply: (amounts, { n, amount }) => amounts.set(n, amount),
};

const KEYED = {
  columns: 'slot INT PRIMARY KEY, n INT, amount INT, note VARCHAR',
  select: (field) => `INT(${field('n')}) % ${KEYS}, ${['n', 'amount', 'note'].map(field).join(', ')}`,
  // No bad record is a delete, which would not be rejected.
  clauses: (field) => `DELETE WHEN INT(${field('n')}) % 997 = 500 VERSION BY n`,
  apply: (amounts, { n, amount }) => (n % 997 === 500 ? amounts.delete(n % KEYS) : amounts.set(n % KEYS, amount)),
};

const ROLLUP = {
  columns: 'slot INT PRIMARY KEY, records BIGINT, amount BIGINT',
  select: (field) => `INT(${field('n')}) % ${GROUPS}, count(*), sum(${field('amount')})`,
  clauses: () => 'GROUP BY 1',
  apply: (amounts, { n, amount }) => amounts.set(n % GROUPS, (amounts.get(n % GROUPS) ?? 0) + amount),
};

const totalsIn = (table) => `SELECT count(*), coalesce(sum(amount), 0) FROM ${table}`;

/** Each gives what its tables' names start with, and reads a table's count of rows and sum of amounts. */
const STORES = {
  warehouse({ daemon }) {
    return { prefix: '', totals: async (table) => (await daemon.sql(totalsIn(table)))[0] };
  },

  async postgres(site) {
    const client = await site.postgres();
    const totals = async (table) => (await client.query({ text: totalsIn(table), rowMode: 'array' })).rows[0];
    return { prefix: 'pg.public.', totals };
  },

  async delta(site) {
    const { daemon } = site;
    const lake = site.path('lake');
    // At the default pace, half an hour would reach no more than three checkpoints.
    await daemon.sql(`CREATE CONNECTION IF NOT EXISTS lake TYPE = 'delta' URL = '${lake}' PACE_SECONDS = 1`);
    const totals = async (table) => (await daemon.sql(totalsIn(`'${join(lake, table)}/*.parquet'`)))[0];
    return { prefix: 'lake.', totals };
  },
};

export const LOADS = {
  warehouse: { ...APPEND, open: STORES.warehouse },
  postgres: { ...APPEND, open: STORES.postgres },
  delta: { ...APPEND, open: STORES.delta },
  keyed: { ...KEYED, open: STORES.warehouse },
  'postgres-keyed': { ...KEYED, open: STORES.postgres },
  rollup: { ...ROLLUP, open: STORES.warehouse },
};
