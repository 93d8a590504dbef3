import { mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { KafkaCluster } from '../../bench/kafka-cluster.ts';
import { PostgresServer } from '../../bench/postgres-server.ts';
import { S3Server } from '../../bench/s3-server.ts';
import { Daemon } from './daemon.ts';

/** All that a soak runs on: a folder, the daemon, and servers on loopback, each started when it is first wanted. */
export class Site {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'penstock-soak-')));
  #opened = new Map();
  #closers = [() => rmSync(this.folder, { recursive: true, force: true })];

  daemon() {
    return this.#once('daemon', async () => {
      const daemon = await Daemon.start(this.folder);
      return [daemon, () => daemon.stop('SIGKILL')];
    });
  }

  kafka() {
    return this.#once('kafka', async () => {
      const cluster = await KafkaCluster.open();
      return [cluster, () => cluster.close()];
    });
  }

  s3() {
    return this.#once('s3', async () => {
      const server = await S3Server.start();
      return [server, () => server.stop()];
    });
  }

  /** A client of the database that the daemon has as `pg`. */
  postgres() {
    return this.#once('postgres', async () => {
      const server = await PostgresServer.start();
      this.#closers.push(() => server.stop());
      const client = new pg.Client(server.url());
      await client.connect();
      await (await this.daemon()).sql(`CREATE CONNECTION pg TYPE = 'postgres' URL = '${server.url()}'`);
      return [client, () => client.end()];
    });
  }

  /** The bytes in each store. */
  async sizes() {
    const client = await this.#opened.get('postgres');
    const database = await client?.query('SELECT pg_database_size(current_database()) AS size');
    return {
      warehouse: this.#sizeOf('.penstock', 'warehouse.duckdb'),
      state: this.#sizeOf('.penstock', 'state'),
      postgres: Number(database?.rows[0].size ?? 0),
      delta: this.#sizeOf('.', 'lake'),
    };
  }

  async close() {
    for (const close of this.#closers.splice(0).reverse()) await close();
  }

  #sizeOf(parent, start) {
    const bytesIn = (path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isDirectory() ? sum(path, readdirSync(path)) : (stats?.size ?? 0);
    };
    const sum = (folder, names) => names.reduce((bytes, name) => bytes + bytesIn(join(folder, name)), 0);
    const folder = join(this.folder, parent);
    const names = readdirSync(folder).filter((name) => name.startsWith(start));
    return sum(folder, names);
  }

  #once(name, open) {
    const keep = ([opened, close]) => {
      this.#closers.push(close);
      return opened;
    };
    if (!this.#opened.has(name)) this.#opened.set(name, open().then(keep));
    return this.#opened.get(name);
  }
}
