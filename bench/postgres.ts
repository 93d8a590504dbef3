import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { quoteText } from '../src/core/sql-text.ts';
import { WEATHER } from './cases.ts';
import { dataFolder } from './data.ts';
import { type Measure, measure, measureProgram } from './measure.ts';
import { POSTGRES_PACKAGES, PostgresServer, postgresProgram } from './postgres-server.ts';
import { comparison, heading } from './table.ts';
import { COMMAND, prepare } from './work.ts';

const DIGEST = 'SELECT count(*), sum(hashtextextended(t::text, 0)) FROM t';

async function compare(server: PostgresServer, rows: number, runs: number): Promise<string> {
  const psql = (command: string): Promise<string> => server.run('psql', '-XAtq', '-c', command, server.url());
  const input = dataFolder(WEATHER.name, rows);
  const script = `CREATE CONNECTION pg TYPE = 'postgres' URL = '${server.url()}';
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX ${quoteText(input)} ${WEATHER.pipeline.replace('INTO t', 'INTO pg.t')}; START PIPELINE p;`;
  const copy = `\\copy t FROM ${quoteText(join(input, 'weather.csv'))} (FORMAT csv, HEADER)`;
  const sides = [
    () => measure(COMMAND),
    () => measureProgram([postgresProgram('psql'), '-X', '-c', copy, server.url()]),
  ];
  const measures: Measure[][] = [[], []];
  const digests = new Set<string>();
  await WEATHER.generate(input, rows);
  for (let round = 0; round <= runs; round++) {
    prepare(script);
    for (const [side, load] of sides.entries()) {
      await psql(
        `DROP SCHEMA IF EXISTS _penstock CASCADE; DROP TABLE IF EXISTS t; CREATE TABLE t (${WEATHER.columns})`,
      );
      await psql('CHECKPOINT');
      measures[side].push(load());
      if (round === runs) digests.add(await psql(DIGEST));
    }
  }
  if (digests.size > 1) throw new Error("postgres: the table differs from psql's");
  return comparison(`${WEATHER.name} into PostgreSQL`, rows, measures[0], measures[1]);
}

/** A Markdown table's lines: CSV into a PostgreSQL server with its default settings, beside `psql \copy`. */
export async function benchPostgres(runs: number, scale = 1): Promise<string[]> {
  if (spawnSync(postgresProgram('initdb'), ['--version']).error)
    return [`Skipped PostgreSQL: apt-get install --no-install-recommends ${POSTGRES_PACKAGES}`];
  const server = await PostgresServer.start();
  try {
    return [heading('Rows', '`psql \\copy`'), await compare(server, Math.ceil(WEATHER.rows * scale), runs)];
  } finally {
    await server.stop();
  }
}
