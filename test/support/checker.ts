// Checks the guarantee from outside. It shares no code with the engine: it makes numbered records,
// and compares them with what a target holds.
import { DuckDBInstance } from '@duckdb/node-api';

export const COLUMNS = 'stream INT NOT NULL, n INT NOT NULL, amount INT, note VARCHAR';

const isBad = (n, badEvery) => n % badEvery === 13;
const isUnwanted = (n) => n % 10 === 7;
const noteOf = (stream, n) => (n % 50 === 0 ? `line one\nof "${stream}", ${n}` : `note ${n} of stream ${stream}`);

/** The nth record of a stream. Some have an amount that is no number, and the SELECT's filter drops others. */
export function record(stream, n, badEvery = 997) {
  return { stream, n, amount: isBad(n, badEvery) ? `bad-${stream}-${n}` : n * 3, note: noteOf(stream, n) };
}

export const FORMATS = {
  csv: {
    extract: 'csv',
    select: '$1 AS stream, $2 AS n, $3 AS amount, $4 AS note WHERE INT($2) % 10 <> 7',
    text: ({ stream, n, amount, note }) => `${stream},${n},${amount},"${note.replaceAll('"', '""')}"\n`,
  },
  json: {
    extract: 'json',
    select: '$stream, $n, $amount, $note WHERE INT($n) % 10 <> 7',
    text: (fields) => `${JSON.stringify(fields)}\n`,
  },
};

export function textOf(format, stream, from, to, badEvery = undefined) {
  return Array.from({ length: to - from }, (_, index) =>
    FORMATS[format].text(record(stream, from + index, badEvery)),
  ).join('');
}

/**
 * Lists what is wrong with `held`, given how many records each stream has. With `isPartial`, each
 * stream may be held only up to some record, but its rows, rejects and counts must agree on which.
 */
export function violations(lengths, held, isPartial = false, badEvery = undefined) {
  const problems = [];
  const rejected = held.rejects.map((raw) => /bad-\d+-\d+/.exec(raw)?.[0] ?? raw);
  const totals = { loaded: 0, rejected: 0 };
  const [rowsOf, rejectsOf] = [lengths.map(() => []), lengths.map(() => [])];
  for (const row of held.rows) rowsOf[row.stream]?.push(row);
  for (const name of rejected) rejectsOf[/^bad-(\d+)-/.exec(name)?.[1]]?.push(name);
  lengths.forEach((length, stream) => {
    const [rows, rejects] = [rowsOf[stream], rejectsOf[stream]];
    const wanted = Array.from({ length }, (_, n) => record(stream, n, badEvery)).filter(({ n }) => !isUnwanted(n));
    const due = isPartial ? wanted.slice(0, rows.length + rejects.length) : wanted;
    const good = due.filter(({ amount }) => typeof amount === 'number');
    const bad = due.map(({ amount }) => amount).filter((amount) => typeof amount === 'string');
    const wrong = good.findIndex((expected, index) =>
      Object.keys(expected).some((key) => rows[index]?.[key] !== expected[key]),
    );
    if (wrong >= 0)
      problems.push(
        `stream ${stream}: record ${good[wrong].n} is due, and the table has ${JSON.stringify(rows[wrong])}`,
      );
    else if (rows.length > good.length) problems.push(`stream ${stream}: ${rows.length - good.length} rows too many`);
    if (rejects.join() !== bad.join())
      problems.push(`stream ${stream}: rejected ${rejects.length} records, not these ${bad.length}`);
    totals.loaded += rows.length;
    totals.rejected += rejects.length;
  });
  if (totals.loaded !== held.rows.length || totals.rejected !== rejected.length)
    problems.push('some records belong to no stream');
  const { loaded, filtered, rejected: counted } = held.counts;
  if (loaded !== totals.loaded || counted !== totals.rejected)
    problems.push(`the counts ${JSON.stringify(held.counts)} are not those of the tables`);
  if (!isPartial && loaded + filtered + counted !== lengths.reduce((sum, length) => sum + length, 0))
    problems.push('the counts do not add up to the records');
  return problems;
}

/** The violations of table `t` and pipeline `p` in a running engine. */
export async function problemsOf(workspace, lengths, isPartial = false) {
  const { records_loaded: loaded, records_filtered: filtered, records_failed: rejected } = await workspace.status();
  const rejects = await workspace.column('SELECT raw FROM sys.pipeline_errors WHERE NOT blocking');
  const held = { rows: await workspace.sql('FROM t'), rejects, counts: { loaded, filtered, rejected } };
  return violations(lengths, held, isPartial);
}

const SUMS = ['loaded', 'filtered', 'rejected'].map((name) => `coalesce(sum(${name}), 0)::INT AS ${name}`);

/** What a warehouse holds, by one statement, so that all three are of one moment. */
export const HELD_IN_WAREHOUSE = `SELECT coalesce((SELECT list(t ORDER BY rowid) FROM public.t), []) AS rows,
  coalesce((SELECT list(raw::VARCHAR ORDER BY rowid) FROM _penstock.rejects WHERE NOT blocking), []) AS rejects,
  (SELECT counts FROM (SELECT ${SUMS} FROM _penstock.horizons) AS counts) AS counts`;

/** The same for PostgreSQL, whose table also has an identity column `arrival`. */
export const HELD_IN_POSTGRES = `SELECT coalesce((SELECT json_agg(t ORDER BY arrival) FROM t), '[]') AS rows,
  ARRAY(SELECT convert_from(raw, 'UTF8') FROM _penstock.rejects ORDER BY position) AS rejects,
  (SELECT to_json(counts) FROM (SELECT ${SUMS} FROM _penstock.horizons) AS counts) AS counts`;

/** Reads table `t` of a warehouse file that no process holds. Opening it read-only leaves its log to be replayed by the next run. */
export async function readWarehouse(path) {
  const instance = await DuckDBInstance.create(path, { access_mode: 'READ_ONLY' });
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(HELD_IN_WAREHOUSE)).getRowObjectsJS()[0];
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
