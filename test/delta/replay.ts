// Reads a Delta table as PROTOCOL.md says, and shares no code with the connector.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';

const instance = await DuckDBInstance.create(':memory:', { threads: '1' });

export async function duck(sql) {
  const connection = await instance.connect();
  await connection.run("SET TimeZone = 'UTC'");
  return (await connection.runAndReadAll(sql).finally(() => connection.closeSync())).getRowObjectsJson();
}

export const linesOf = (path) =>
  readFileSync(path, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
export const logFile = (table, version, ending = 'json') =>
  join(table, '_delta_log', `${String(version).padStart(20, '0')}.${ending}`);

/** A checkpoint's actions, without the members that are null. */
export async function checkpointActions(path) {
  const rows = await duck(`SELECT to_json(row) AS action FROM read_parquet('${path}') AS row`);
  return rows.map(({ action }) => JSON.parse(action, (_, value) => value ?? undefined));
}

/** The state that all of a table's JSON entries give. */
export function replay(table) {
  const versions = readdirSync(join(table, '_delta_log')).filter((name) => /^\d{20}\.json$/.test(name));
  const state = { version: versions.length - 1, files: new Map(), transactions: {}, commits: [] };
  for (const version of versions.keys())
    for (const { add, remove, txn, commitInfo, ...rest } of linesOf(logFile(table, version))) {
      if (add) state.files.set(add.path, add);
      if (remove) state.files.delete(remove.path);
      if (txn) state.transactions[txn.appId] = txn.version;
      if (commitInfo) state.commits.push(commitInfo);
      Object.assign(state, rest);
    }
  return state;
}

export async function rowsOf(table, { files } = replay(table)) {
  const paths = Array.from(files.keys(), (path) => `'${join(table, decodeURIComponent(path))}'`);
  return paths.length > 0 ? duck(`FROM read_parquet([${paths}], hive_partitioning = false)`) : [];
}

/** What the checker takes, by the format that docs/delta.md gives for Penstock's own files. */
export async function held(table) {
  const state = replay(table);
  const own = state.commits.flatMap(({ penstock }) => penstock ?? []);
  const counts = { loaded: 0, filtered: 0, rejected: 0 };
  for (const id of Object.values(state.transactions).filter(Boolean)) {
    const path = join(table, own.find(({ position }) => position.includes(id)).position);
    const layers = [...linesOf(path)[0].below, id].map((each) => linesOf(path.replace(id, each))[0]);
    for (const horizon of new Map(layers.flatMap(({ horizons }) => horizons)).values())
      for (const name of Object.keys(counts)) counts[name] += horizon?.[name] ?? 0;
  }
  const rejects = own.flatMap(({ rejected }) =>
    rejected && existsSync(join(table, rejected)) ? linesOf(join(table, rejected)) : [],
  );
  return { rows: await rowsOf(table, state), rejects: rejects.map(({ raw }) => atob(raw)), counts };
}
