import { setTimeout as sleep } from 'node:timers/promises';
import { from as copyFrom } from 'pg-copy-streams';
import { expect, test } from 'vitest';
import { evictSilent } from '../../connectors/postgres/evict.ts';
import { LOCK_CLASS } from '../../connectors/postgres/own-schema.ts';
import { withPostgres } from '../support/postgres.ts';

withPostgres('holders of a pipeline’s lock', (pg) => {
  test('are ended if they stand still, and not while their statements or their COPY go on', async () => {
    const database = await pg.database();
    await database.sql('CREATE TABLE t (v text)');
    const holders = [];
    for (const name of ['frozen', 'frozen in COPY', 'busy', 'busy in COPY']) {
      const client = await database.connect();
      await client.query(
        `SET application_name = '${name}'; BEGIN; SELECT pg_advisory_xact_lock_shared(${LOCK_CLASS}, 7)`,
      );
      const copy = name.includes('COPY') && client.query(copyFrom('COPY t FROM STDIN')).on('error', () => {});
      holders.push({ client, copy });
    }
    const evictor = await database.connect();
    await evictor.query('BEGIN');
    const session = { query: async (...query) => (await evictor.query(...query)).rows };
    await expect.poll(() => database.column('SELECT count(*)::int FROM pg_stat_progress_copy')).toEqual([2]);

    const evicting = evictSilent(session, 7).then(() => true);
    while (!(await Promise.race([evicting, sleep(50)]))) {
      await holders[2].client.query('SELECT 1');
      holders[3].copy.write('some text\n'.repeat(10_000));
    }
    await expect
      .poll(() =>
        database.column(
          `SELECT application_name FROM pg_stat_activity WHERE application_name ~ 'frozen|busy' ORDER BY 1`,
        ),
      )
      .toEqual(['busy', 'busy in COPY']);
    holders[3].copy.end();
  });
});
