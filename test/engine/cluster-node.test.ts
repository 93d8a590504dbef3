import { expect, test, vi } from 'vitest';
import { ClusterNode } from '../../src/cluster/node.ts';
import { withPostgres } from '../support/postgres.ts';
import { Workspace } from '../support/workspace.ts';

async function join({ attachment }) {
  const settings = { cluster_brokers: ['127.0.0.1:1'], cluster_session_seconds: 10 };
  attachment.engine.pipelines.planner.cluster = await ClusterNode.open('c', settings);
}

test('a node that refuses to run a pipeline until it is idle leaves it running', async () => {
  const workspace = await Workspace.open();
  await workspace.sql(`CREATE TABLE t (n INT);
    CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1; START PIPELINE p`);
  await join(workspace);
  await expect(workspace.sql('START PIPELINE p FOREGROUND')).rejects.toThrow('until it is idle');
  // As `penstock run --until-idle` does after a failed statement.
  const other = await workspace.attachment.engine.connect(() => {});
  expect(await other.execute({ text: 'START PIPELINE p', directory: workspace.root, untilIdle: true })).toBe(false);
  await other.interrupt();
  await other.close();
  expect((await workspace.status()).status).toBe('RUNNING');
});

withPostgres("a node's script", (pg) => {
  test('creates its table and its pipeline though PostgreSQL ends their sessions', async () => {
    const { workspace, database } = await pg.open();
    await join(workspace);
    const waiting = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
    const create = `PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '127.0.0.1:1' TOPIC 't' EXTRACT FORMAT json INTO pg.t SELECT $n`;
    const holder = await database.connect();
    const interrupted = async (lock, statement) => {
      await holder.query(`BEGIN; ${lock}`);
      const done = workspace.sql(statement);
      await vi.waitFor(async () => expect(await database.column(waiting)).toEqual([true]), 10_000);
      await holder.query('ROLLBACK');
      await done;
    };
    await interrupted('CREATE TABLE t (n INT)', 'CREATE TABLE pg.t (n INT)');
    await interrupted('CREATE SCHEMA _penstock', `CREATE ${create}`);
    expect(workspace.logs.filter((message) => message.endsWith('; retrying'))).toHaveLength(2);
    expect((await workspace.status()).status).toBe('CREATED');
  });
});
