import { cpSync, rmSync } from 'node:fs';
import { COLUMNS } from '../support/checker.ts';
import { query } from '../support/command.ts';
import { targetContract } from '../support/target-contract.ts';
import { held } from './replay.ts';

// load.test.ts removes a table, so there is no `dropTable`.
targetContract((folder) => {
  const connection = () => "CREATE CONNECTION IF NOT EXISTS lake TYPE = 'delta' URL = 'lake' PACE_SECONDS = 0";
  const copy = (from, to) => {
    rmSync(folder.path(to), { recursive: true, force: true });
    cpSync(folder.path(from), folder.path(to), { recursive: true });
  };
  return {
    table: 'lake.t',
    connection,
    makeTable: () => query(folder.root, `${connection()}; CREATE TABLE lake.t (${COLUMNS})`),
    read: () => held(folder.path('lake/t')),
    backUp: () => copy('lake', 'backup'),
    restore: () => copy('backup', 'lake'),
  };
});
