import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { POSTGRES_PACKAGES, postgresProgram } from '../../bench/postgres-server.ts';
import { S3_PROGRAMS } from '../../bench/s3-server.ts';
import { Folder } from '../support/folder.ts';
import { missing } from '../support/programs.ts';
import { PAIRS, planOf } from './plan.ts';
import { play } from './play.ts';
import { Servers } from './servers.ts';
import { sum } from './sum.ts';

const MAIN = fileURLToPath(new URL('main.ts', import.meta.url));
const reason = missing(postgresProgram('initdb'), POSTGRES_PACKAGES) ?? missing(S3_PROGRAMS[0], S3_PROGRAMS.join(' '));
const pairNamed = (wanted) => PAIRS.find(({ name }) => name === wanted);

const eachRow = (body) => `CREATE FUNCTION tamper() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; END $$;
  CREATE TRIGGER tamper BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION tamper()`;

/** Nothing is lost or out of order, but each commit's last row shows only with the next commit. */
const LAST_ROW_LATE = `CREATE TABLE late (LIKE t);
  CREATE FUNCTION tamper() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    WITH back AS (DELETE FROM late RETURNING *) INSERT INTO t OVERRIDING SYSTEM VALUE SELECT * FROM back;
    WITH last AS (DELETE FROM t WHERE arrival = (SELECT max(arrival) FROM t) RETURNING *) INSERT INTO late SELECT * FROM last;
    RETURN NULL;
  END $$;
  CREATE TRIGGER tamper AFTER INSERT ON t WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION tamper()`;

test('a plan has the faults that were asked for, and gives every pair some', () => {
  for (const faults of [PAIRS.length, 100, 1000]) {
    const plan = planOf(faults, PAIRS);
    expect(sum(plan.map((episode) => episode.faults))).toBe(faults);
    expect(new Set(plan.map(({ pair }) => pair))).toEqual(new Set(PAIRS));
  }
});

describe.skipIf(reason)('faults', { timeout: 240_000 }, () => {
  test('a short seeded run passes, with each source, each target and each fault of one node', async () => {
    const episodes = Object.entries({
      'directory-warehouse': ['disk', 'checkpoints'],
      's3-postgres': ['restore', 'cut', 'restart'],
      'directory-delta': ['freeze', 'kill'],
      'kafka-kafka': ['stall', 'slow'],
    });
    const servers = new Servers();
    const outcomes = await Promise.all(
      episodes.map(([name, kinds], number) =>
        play({ number, pair: pairNamed(name), faults: kinds.length }, { seed: 1, servers, kinds }),
      ),
    );
    const results = outcomes.map(({ failure, survived }) => failure ?? survived.map(({ kind }) => kind).sort());
    expect(results).toEqual(episodes.map(([, kinds]) => kinds.toSorted()));
  });

  test('an episode that no fault fits does not pass', async () => {
    const episode = { number: 0, pair: pairNamed('directory-warehouse'), faults: 1 };
    const { failure } = await play(episode, { seed: 1, servers: new Servers(), kinds: ['cut'] });
    expect(failure).toContain('no fault of the kinds cut fits');
  });

  test('without the conditional commit, a node that wakes loads records twice, and the run says how to repeat that', () => {
    const flags = '--seed 1 --faults 1 --pairs directory-postgres --kinds freeze --unfenced'.split(' ');
    const { root } = new Folder();
    // It gets the failure's log, and PostgreSQL's user must be able to enter it.
    chmodSync(root, 0o755);
    const env = { ...process.env, TMPDIR: root };
    const { status, stderr } = spawnSync(process.execPath, ['--import', 'tsx', MAIN, ...flags], {
      env,
      encoding: 'utf8',
    });
    expect(stderr).toMatch(/a reader saw: stream \d+: (record \d+ is due|\d+ rows too many)/);
    expect(stderr).toMatch(/Again: npm run chaos -- .*--seed 1 .*--episode 0/);
    expect(status).toBe(1);
  });

  test('the checker finds loss, disorder and half a commit, which triggers bring about', async () => {
    const triggers = [
      eachRow('RETURN CASE WHEN NEW.n <> 1 THEN NEW END'),
      eachRow('NEW.arrival = -NEW.arrival; RETURN NEW'),
      LAST_ROW_LATE,
    ];
    const servers = new Servers();
    const outcomes = await Promise.all(
      triggers.map((trigger) =>
        play(
          { number: 0, pair: pairNamed('kafka-postgres'), faults: 0 },
          { seed: 1, servers, tamper: ({ sql }) => sql(trigger) },
        ),
      ),
    );
    expect(outcomes.map(({ failure }) => failure)).toEqual([
      expect.stringMatching(/^a reader saw: .*record 1 is due, and the table has .*"n":2,/),
      expect.stringMatching(/^a reader saw: .*record 0 is due/),
      expect.stringMatching(/^a reader saw: .*the counts .* are not those of the tables/),
    ]);
  });
});
