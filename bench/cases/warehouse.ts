import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { type Case, type Output, type Peer, speed, type Trial } from '../suite/case.ts';
import { digest, integersOf } from '../suite/outputs.ts';
import { type Program, programPath } from '../suite/program.ts';
import type { Stage } from '../suite/stage.ts';
import { filesIn, type Load, scriptOf, tableOf } from './loads.ts';

export const COMMAND = fileURLToPath(new URL('../../dist/penstock.cjs', import.meta.url));
/** Our data directory, in the stage's folder. */
export const DATA = 'data';
/** No ordinary shape should be slower than this against one-shot DuckDB. */
export const ORDINARY = 0.8;

export const warehouseOf = (stage: Stage): string => stage.path(DATA, 'warehouse.duckdb');

/** Starts `penstock run` in a new data directory. A live run reports its commits, and stays up until it is stopped. */
export function startScript(stage: Stage, script: string, { isLive = false } = {}): Program {
  writeFileSync(stage.path('load.sql'), script);
  const command = [COMMAND, 'run', stage.path('load.sql'), '--data', stage.emptyFolder(DATA)];
  return isLive
    ? stage.ours('--require', programPath('report-commits.cjs'), ...command)
    : stage.ours(...command, '--until-idle');
}

async function tableOutput(load: Load, database: string, table: string, rejects: string): Promise<Output> {
  return {
    ...(await digest(`FROM ${table}`, { database, isOrdered: !load.isUnordered })),
    ...(load.hasRejects && (await integersOf(`SELECT count(*) AS rejects FROM (${rejects})`, database))),
  };
}

export const warehouseOutput = (stage: Stage, load: Load): Promise<Output> =>
  tableOutput(load, warehouseOf(stage), 'public.t', 'FROM _penstock.rejects');

/** Our side of a load into the warehouse, through the command. */
export function intoWarehouse(stage: Stage, load: Load, script: string): Trial['ours'] {
  return {
    script,
    run: () => startScript(stage, script).ended,
    output: () => warehouseOutput(stage, load),
  };
}

/** DuckDB's own reading of an input, for a load whose peers store nothing. */
export const readingOf = (load: Load, folder: string): Promise<Output> =>
  digest(load.query(folder), { isOrdered: !load.isUnordered });

export function oneShot(stage: Stage, load: Load, folder: string, goal = ORDINARY): Peer {
  const database = stage.path('peer', 'peer.duckdb');
  const keepRejects = load.hasRejects ? 'CREATE TABLE rejects AS FROM reject_errors' : '';
  const script = `${load.preamble ?? ''} ${tableOf(load)} INSERT INTO t ${load.query(folder)}; ${keepRejects}`;
  return {
    name: 'one-shot DuckDB',
    compare: speed(goal),
    run() {
      stage.emptyFolder('peer');
      return stage.node('duckdb.mjs', database, script).ended;
    },
    output: () => tableOutput(load, database, 't', 'SELECT DISTINCT line FROM rejects'),
  };
}

export interface Variation {
  readonly name?: string;
  /** What differs from running the load's script. */
  ours?(stage: Stage, folder: string): Partial<Trial['ours']>;
  /** In place of one-shot DuckDB alone. */
  peers?(stage: Stage, folder: string): Peer[] | Promise<Peer[]>;
}

/** A folder into the warehouse. Unless it is varied, that is through the command and beside one-shot DuckDB. */
export function folderCase(load: Load, { name = load.input.name, ours, peers }: Variation = {}): Case {
  return {
    name,
    async setUp(stage) {
      const folder = await stage.input(load.input);
      return {
        rows: stage.scaled(load.input.rows),
        ours: { ...intoWarehouse(stage, load, scriptOf(load, filesIn(folder))), ...ours?.(stage, folder) },
        peers: (await peers?.(stage, folder)) ?? [oneShot(stage, load, folder)],
      };
    },
  };
}
