import { join } from 'node:path';
import { COLUMNS, HELD_IN_POSTGRES } from '../support/checker.ts';
import { withPostgres } from '../support/postgres.ts';
import { targetContract } from '../support/target-contract.ts';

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
      read: async () => (await database.sql(HELD_IN_POSTGRES))[0],
      // The restored table has another OID.
      backUp: () => server.run('pg_dump', '--format=custom', `--file=${dump}`, database.url),
      restore: () => server.run('pg_restore', '--clean', `--dbname=${database.url}`, dump),
      restart: () => server.halt().then(() => server.resume()),
      isCommit: (bytes, sent) => bytes.includes('COMMIT\0') && sent.lastIndexOf('COPY ') > sent.lastIndexOf('BEGIN '),
    };
  }),
);
