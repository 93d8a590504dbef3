import { Failure } from '../../src/core/errors.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { Session } from './session.ts';
import type { Candidate } from './trial.ts';

/** Rows that the server is likely to refuse. It has the last word, so a wrong guess costs only time. */
export interface Suspects {
  /** In order. */
  readonly rows: readonly number[];
  /** What becomes of one row may depend on rows that are not suspects, so those must be tried with them. */
  readonly areEntangled: boolean;
}

/** A constraint or an index, with names and expressions in SQL. */
export interface Rule {
  readonly kind: 'check' | 'key' | 'reference' | 'label' | 'other';
  /** The expression of a check, or the columns of a key, a reference or an enum. */
  readonly parts: readonly string[];
  /** What a reference or an enum must be among. */
  readonly among: string;
  /** The table of a reference, and its columns there. */
  readonly referenced: number;
  readonly keys: readonly string[];
  /** A key on a column that is left to a sequence is never taken. */
  readonly isSerial: boolean;
}

const namesIn = (table: string, numbers: string): string => `ARRAY(SELECT quote_ident(attname)
  FROM unnest(${numbers}) WITH ORDINALITY AS key (number, place) JOIN pg_attribute ON attrelid = ${table} AND attnum = number ORDER BY place)`;

/** `$1` is the table, and `$2` the columns that are given. */
const RULES = `WITH tree AS (SELECT relid::oid FROM pg_partition_tree($1::oid) UNION SELECT $1::oid)
  SELECT 'check' AS kind, ARRAY[pg_get_expr(conbin, conrelid)] AS parts, '' AS among, 0::oid AS referenced, '{}'::text[] AS keys, false AS "isSerial"
    FROM pg_constraint WHERE conrelid = $1 AND contype = 'c'
  UNION ALL SELECT CASE WHEN conrelid = $1 THEN 'reference' ELSE 'other' END, ${namesIn('conrelid', 'conkey')},
      format('SELECT %s FROM %s', array_to_string(${namesIn('confrelid', 'confkey')}, ', '), confrelid::regclass), confrelid,
      ${namesIn('confrelid', 'confkey')}, false
    FROM pg_constraint WHERE conrelid IN (TABLE tree) AND contype = 'f' AND conparentid = 0
  UNION ALL SELECT CASE WHEN indrelid = $1 AND indisunique AND indpred IS NULL AND indexprs IS NULL THEN 'key' ELSE 'other' END,
      ${namesIn('indrelid', '(indkey::int2[])[:indnkeyatts - 1]')}, '', 0, '{}',
      indisunique AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY((indkey::int2[])[:indnkeyatts - 1])
        AND attname <> ALL($2) AND pg_get_serial_sequence(indrelid::regclass::text, attname) IS NOT NULL)
    FROM pg_index WHERE indrelid IN (TABLE tree) AND (indisunique OR indisexclusion) AND indexrelid NOT IN (SELECT inhrelid FROM pg_inherits)
  UNION ALL SELECT 'label', ARRAY[quote_ident(attname)], 'SELECT enumlabel::text FROM pg_enum WHERE enumtypid = ' || atttypid, 0, '{}', false
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid AND typtype = 'e' WHERE attrelid = $1 AND attname = ANY($2)
  UNION ALL SELECT 'other', '{}', '', 0, '{}', false FROM pg_trigger WHERE tgrelid IN (TABLE tree) AND NOT tgisinternal AND tgtype & 4 <> 0`;

export function rulesOf(session: Session, { shipment: { table, columns } }: Candidate): Promise<Rule[]> {
  return session.query<Rule>(RULES, [table.oid, columns.map(({ name }) => name)]);
}

/** A query for the numbers of the rows that break a rule. */
export function breakers({ kind, parts, among }: Rule, { shipment, staged }: Candidate): string | undefined {
  const given = parts.map((part) => `staged.${part}`);
  const isWhole = `(${given}) IS NOT NULL`;
  const isAmong = (query: string): string =>
    `EXISTS (SELECT FROM (${query}) AS other (${parts}) WHERE (${parts.map((part) => `other.${part}`)}) = (${given}))`;
  const where = (condition: string, rows = `(${staged.query}) AS staged`): string =>
    `SELECT ${ROW_NUMBER} FROM ${rows} WHERE ${condition}`;
  switch (kind) {
    case 'check':
      return where(`NOT ${parts[0]}`);
    case 'reference':
      return where(`${isWhole} AND NOT ${isAmong(among)}`);
    case 'label':
      return where(
        `${isWhole} AND NOT ${isAmong(among)}`,
        `${staged.table} AS staged (${ROW_NUMBER}, ${shipment.columns.map(({ name }) => quoteName(name))})`,
      );
    case 'key':
      return `${where(isAmong(`SELECT ${parts} FROM ${shipment.table.sql}`))} UNION ALL
        ${where(`(${given}) IN (SELECT ${parts} FROM (${staged.query}) AS other GROUP BY ${parts} HAVING count(*) > 1)`)}`;
    default:
      return undefined;
  }
}

/** Rows of numbers. None for a query that fails: its rule is on a column that is not given, or on a table that may not be read. */
export async function attempt(session: Session, query: string): Promise<number[][]> {
  try {
    const rows = await session.query<object>(`SAVEPOINT guess; ${query}`);
    return rows.map((row) => Object.values(row).map(Number));
  } catch (error) {
    if (!(error instanceof Failure) || error.kind !== 'fatal') throw error;
    await session.query('ROLLBACK TO guess');
    return [];
  }
}

/** Runs one query for each of the tables' constraints. */
export async function findSuspects(session: Session, candidates: readonly Candidate[]): Promise<Suspects> {
  const loaded = candidates.map(({ shipment }) => shipment.table.oid);
  const rows = new Set<number>();
  let [keys, areEntangled] = [0, false];
  for (const candidate of candidates) {
    for (const rule of await rulesOf(session, candidate)) {
      if (rule.isSerial) continue;
      // A row that loses one key does not take another.
      areEntangled ||= rule.kind === 'other' || loaded.includes(rule.referenced) || (rule.kind === 'key' && ++keys > 1);
      const query = loaded.includes(rule.referenced) ? undefined : breakers(rule, candidate);
      for (const [row] of query ? await attempt(session, query) : []) rows.add(row);
    }
  }
  return { rows: [...rows].sort((left, right) => left - right), areEntangled };
}
