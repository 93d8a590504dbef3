import { readFileSync } from 'node:fs';
import { quoteText } from '../../src/core/sql-text.ts';
import { freePort } from '../s3-server.ts';
import type { Case, Measure } from '../suite/case.ts';
import { programPath } from '../suite/program.ts';
import type { Stage } from '../suite/stage.ts';
import { filesIn, type Load, ORDERS, scriptOf, tableOf } from './loads.ts';
import { COMMAND, DATA, folderCase, intoWarehouse } from './warehouse.ts';

/** The time is the daemon's, from its start to its exit. */
async function throughApi(stage: Stage, script: string): Promise<Measure> {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const daemon = stage.ours(COMMAND, 'serve', '--data', stage.emptyFolder(DATA), '--port', port, '--pg-port', '0');
  await daemon.until('the daemon to be ready', () =>
    fetch(`${url}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  const token = readFileSync(stage.path(DATA, 'control/token'), 'utf8').trim();
  const response = await fetch(`${url}/v1/sql`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ sql: `${script} SELECT count(*) FROM t`, sequential: true }),
  });
  const answer = await response.text();
  if (!response.ok) throw new Error(answer);
  return daemon.stop();
}

function throughLibrary(name: string, load: Load, ...flags: string[]): Case {
  return folderCase(load, {
    name,
    ours: (stage, folder) => ({
      script: undefined,
      run: () => stage.ours(programPath('library.mjs'), stage.emptyFolder(DATA), folder, load.columns, ...flags).ended,
    }),
  });
}

const copyFrom = (folder: string): string =>
  `${tableOf(ORDERS)}\nCOPY INTO t FROM ${quoteText(`fs://${folder}/`)} FILE_FORMAT = (TYPE = NDJSON);`;

/** The load that `orders-json` gives to the command, by each other way in. */
export const WAY_IN_CASES: readonly Case[] = [
  folderCase(ORDERS, { name: 'copy-into', ours: (stage, folder) => intoWarehouse(stage, ORDERS, copyFrom(folder)) }),
  folderCase(ORDERS, {
    name: 'orders-json-api',
    ours: (stage, folder) => ({ run: () => throughApi(stage, scriptOf(ORDERS, filesIn(folder))) }),
  }),
  throughLibrary('orders-json-library', ORDERS),
  throughLibrary(
    'orders-json-map',
    { ...ORDERS, query: (folder) => `SELECT * REPLACE (subtotal + tax AS total) ${ORDERS.query(folder)}` },
    'map',
  ),
];
