import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { quoteText } from '../../src/core/sql-text.ts';
import { copiesOf, onlyFile } from '../inputs/write.ts';
import { PASSWORD, PostgresServer, postgresProgram } from '../postgres-server.ts';
import { type Case, FLAT, type Measure, type Output, peakOf, speed } from '../suite/case.ts';
import { GNU_TIME, POSTGRES } from '../suite/needs.ts';
import { asOutput, times } from '../suite/outputs.ts';
import type { Program } from '../suite/program.ts';
import type { Stage } from '../suite/stage.ts';
import { filesIn, pipelineOf, tableOf, WEATHER } from './loads.ts';
import { type SparkTarget, sparkPeers } from './spark.ts';
import { startScript } from './warehouse.ts';

/** With the weather's 195 MB each, they would not fit under the goal for memory. */
const BLOCKED_COPIES = 3;
const BLOCKED_MS = 10_000;

/** A server with its default settings, and the ways to load the weather into it. */
class WeatherTable {
  readonly stage: Stage;
  readonly server: PostgresServer;
  readonly client: pg.Client;

  private constructor(stage: Stage, server: PostgresServer) {
    this.stage = stage;
    this.server = server;
    this.client = new pg.Client(server.url());
  }

  static async open(stage: Stage): Promise<WeatherTable> {
    const table = new WeatherTable(stage, await PostgresServer.start());
    stage.atEnd(() => table.server.stop());
    await table.client.connect();
    stage.atEnd(() => table.client.end());
    return table;
  }

  readonly reset = async (): Promise<undefined> => {
    await this.client.query(
      `DROP SCHEMA IF EXISTS _penstock CASCADE; DROP TABLE IF EXISTS t, warm_up; ${tableOf(WEATHER)}`,
    );
    await this.client.query('CHECKPOINT');
  };

  readonly output = async (): Promise<Output> => {
    const query = 'SELECT count(*) AS rows, sum(hash_record_extended(t, 0)) AS content FROM t';
    return asOutput((await this.client.query(query)).rows[0]);
  };

  startPipeline(folder: string): Program {
    const connection = `CREATE CONNECTION pg TYPE = 'postgres' URL = '${this.server.url()}';`;
    return startScript(this.stage, `${connection}\n${pipelineOf(WEATHER, filesIn(folder), { table: 'pg.t' })}`);
  }

  async copy(folder: string): Promise<Measure> {
    await this.reset();
    const copy = `\\copy t FROM ${quoteText(onlyFile(folder))} (FORMAT csv, HEADER)`;
    return this.stage.foreign(postgresProgram('psql'), '-X', '-c', copy, this.server.url()).ended;
  }

  forSpark(): SparkTarget {
    const url = `jdbc:postgresql://127.0.0.1:${this.server.port}/postgres?reWriteBatchedInserts=true`;
    const jdbc = { url, user: 'postgres', password: PASSWORD, driver: 'org.postgresql.Driver', batchsize: '10000' };
    return { name: 'Spark JDBC', goal: 4, jdbc, reset: this.reset, output: this.output };
  }
}

/** Loads a table that is locked against writes, reads the memory halfway through the wait and at its end, and lets the load finish. */
async function whileBlocked(table: WeatherTable, folder: string): Promise<Measure> {
  const { client, stage } = table;
  await table.reset();
  await client.query('BEGIN; LOCK t IN SHARE MODE');
  const program = table.startPipeline(folder);
  const isWaiting = async (): Promise<number | null> =>
    (await client.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount;
  await program.until('a write to be blocked', isWaiting, 100);
  const later = (): Promise<Measure> => sleep(stage.scaled(BLOCKED_MS / 2)).then(() => program.usage());
  const [halfway, end] = [await later(), await later()];
  await client.query('COMMIT');
  const growth = end.peakMegabytes / halfway.peakMegabytes;
  return {
    ...(await program.ended),
    figures: [peakOf(end, 'peak while blocked'), { name: 'its growth', value: growth, unit: '×', under: FLAT }],
  };
}

export const POSTGRES_CASE: Case = {
  name: 'postgres-target',
  needs: [POSTGRES, GNU_TIME],
  async setUp(stage) {
    const folder = await stage.input(WEATHER.input);
    const table = await WeatherTable.open(stage);
    const { reset, output } = table;
    return {
      rows: stage.scaled(WEATHER.input.rows),
      ours: { run: () => reset().then(() => table.startPipeline(folder).ended), output },
      peers: [
        { name: '`psql \\copy`', compare: speed(1), run: () => table.copy(folder), output },
        ...sparkPeers(stage, WEATHER, folder, table.forSpark()),
      ],
    };
  },
};

export const BLOCKED_CASE: Case = {
  name: 'blocked-target',
  needs: [POSTGRES, GNU_TIME],
  async setUp(stage) {
    const [one, all] = [await stage.input(WEATHER.input), await stage.input(copiesOf(WEATHER.input, BLOCKED_COPIES))];
    const table = await WeatherTable.open(stage);
    const expected = async (): Promise<Output> => times(BLOCKED_COPIES, await table.copy(one).then(table.output));
    return {
      rows: stage.scaled(WEATHER.input.rows) * BLOCKED_COPIES,
      ours: { run: () => whileBlocked(table, all), output: table.output, expected },
      peers: [],
    };
  },
};
