import { DuckDBInstance } from '@duckdb/node-api';
import { Workspace } from '../support/workspace.ts';

/** A workspace whose folder `in` is the stage `s`, with these files in it. */
export async function staged(files = {}, format = 'TYPE = CSV') {
  const workspace = await Workspace.open();
  for (const [name, content] of Object.entries(files)) workspace.write(`in/${name}`, content);
  await workspace.sql(`CREATE STAGE s URL = 'fs://in/' FILE_FORMAT = (${format})`);
  return Object.assign(workspace, {
    /** A statement's rows, each as an array. */
    rows: async (text) => (await workspace.sql(text)).map(Object.values),
  });
}

export async function writeParquet(path, query) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  await connection.run(`COPY (${query}) TO '${path}' (FORMAT parquet)`);
  connection.closeSync();
  instance.closeSync();
}

/** Lines of `id,value`, in which `exceptions` gives the value by id. */
export function numbered(count, exceptions = {}) {
  return Array.from({ length: count }, (_, id) => `${id},${exceptions[id] ?? id}\n`).join('');
}
