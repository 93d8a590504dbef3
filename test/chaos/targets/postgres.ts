import { join } from 'node:path';
import { Pool } from 'pg';
import { COLUMNS, HELD_IN_POSTGRES } from '../../support/checker.ts';
import { atEnd } from '../../support/lifetime.ts';

const END_BLOCKERS = `SELECT pg_terminate_backend(unnest(pg_blocking_pids(pid))) FROM pg_stat_activity
  WHERE application_name = 'pg_restore' AND datname = current_database()`;

const isCommit = (bytes, sent) => bytes.includes('COMMIT\0') && sent.lastIndexOf('COPY ') > sent.lastIndexOf('BEGIN ');

export async function postgres(stage) {
  const server = await stage.servers.get('postgres');
  const run = (...command) => server.turns.take(() => server.run(...command));
  const [url, dump] = [server.url(stage.name), join(server.folder, stage.name)];
  await run('createdb', `--maintenance-db=${server.url()}`, stage.name);
  atEnd(() => run('dropdb', '--force', `--maintenance-db=${server.url()}`, stage.name));
  const pool = new Pool({ connectionString: url }).on('error', () => {});
  atEnd(() => pool.end());
  const port = await stage.link(server, 'target', isCommit);
  const read = async () => (await pool.query(HELD_IN_POSTGRES)).rows[0];
  return {
    script: `CREATE CONNECTION pg TYPE = 'postgres' URL = '${server.url(stage.name, port)}' TIMEOUT_SECONDS = 2;
      CREATE TABLE pg.public.t (${COLUMNS}, arrival bigint GENERATED ALWAYS AS IDENTITY, CHECK (amount >= 0));`,
    table: 'pg.public.t',
    refusesNegatives: true,
    sql: (text) => pool.query(text),
    read,
    readAtRest: () => server.turns.take(read),
    backUp: () => run('pg_dump', '--format=custom', `--file=${dump}`, url),
    restoresLive: true,
    // A connection that is not in the way stays open, so nothing tells its node.
    async restore() {
      const clearing = setInterval(() => pool.query(END_BLOCKERS).catch(() => {}), 100);
      await run('pg_restore', '--clean', '--single-transaction', `--dbname=${url}`, dump).finally(() =>
        clearInterval(clearing),
      );
    },
  };
}
