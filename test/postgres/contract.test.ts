import { join } from 'node:path';
import { COLUMNS } from '../support/checker.ts';
import { withPostgres } from '../support/postgres.ts';
import { targetContract } from '../support/target-contract.ts';

const COUNTS = ['loaded', 'filtered', 'rejected'].map((name) => `coalesce(sum(${name}), 0) AS ${name}`);
// One statement, so that all three are of one moment.
const HELD = `SELECT coalesce((SELECT json_agg(t ORDER BY arrival) FROM t), '[]') AS rows,
  ARRAY(SELECT convert_from(raw, 'UTF8') FROM _penstock.rejects ORDER BY position) AS rejects,
  (SELECT to_json(counts) FROM (SELECT ${COUNTS} FROM _penstock.horizons) AS counts) AS counts`;

withPostgres('the contract of targets', (pg) =>
  targetContract(async () => {
    const { server } = pg;
    const database = await pg.database();
    const dump = join(server.folder, 'dump');
    return {
      table: 'pg.public.t',
      port: server.port,
      connection: (port) => `CREATE CONNECTION pg TYPE = 'postgres' URL = '${server.url(database.name, port)}'`,
      makeTable: () => database.sql(`CREATE TABLE t (${COLUMNS}, arrival bigint GENERATED ALWAYS AS IDENTITY)`),
      dropTable: () => database.sql('DROP TABLE t'),
      read: async () => (await database.sql(HELD))[0],
      // The restored table has another OID.
      backUp: () => server.run('pg_dump', '--format=custom', `--file=${dump}`, database.url),
      restore: () => server.run('pg_restore', '--clean', `--dbname=${database.url}`, dump),
      restart: () => server.halt().then(() => server.resume()),
      isCommit: (bytes, sent) => bytes.includes('COMMIT\0') && sent.lastIndexOf('COPY ') > sent.lastIndexOf('BEGIN '),
    };
  }),
);
