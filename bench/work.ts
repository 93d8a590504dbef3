import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { here } from './data.ts';

/** The data directory of the load that is being timed. */
export const WORK = mkdtempSync(join(tmpdir(), 'penstock-bench-'));
process.once('exit', () => rmSync(WORK, { recursive: true, force: true }));
export const WAREHOUSE = join(WORK, 'warehouse.duckdb');
const SCRIPT = join(WORK, 'load.sql');

/** Node's arguments to run the script that `prepare` was given. */
export const COMMAND = [here('../dist/penstock.cjs'), 'run', SCRIPT, '--data', WORK];

export function prepare(script: string): void {
  rmSync(WORK, { recursive: true, force: true });
  mkdirSync(WORK, { recursive: true });
  writeFileSync(SCRIPT, script);
}
