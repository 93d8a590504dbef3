import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { KafkaCluster } from '../../bench/kafka-cluster.ts';
import { PostgresServer } from '../../bench/postgres-server.ts';
import { S3Server } from '../../bench/s3-server.ts';
import { Folder } from '../support/folder.ts';
import { atEnd } from '../support/lifetime.ts';
import { probedDaemon } from './daemon.ts';

function bytesIn(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return readdirSync(path).reduce((bytes, name) => bytes + bytesIn(join(path, name)), 0);
}

/** All that a soak runs on: a folder, the daemon, and servers on loopback, each started when it is first wanted. */
export class Site extends Folder {
  #opened = new Map();

  static async open() {
    const site = new Site();
    return Object.assign(site, { daemon: await probedDaemon(site) });
  }

  kafka() {
    return this.#once(
      'kafka',
      () => KafkaCluster.open(),
      (cluster) => cluster.close(),
    );
  }

  s3() {
    return this.#once(
      's3',
      () => S3Server.start(),
      (server) => server.stop(),
    );
  }

  /** A client of the database that the daemon has as `pg`. */
  postgres() {
    const connect = async () => {
      const server = await PostgresServer.start();
      atEnd(() => server.stop());
      await this.daemon.sql(`CREATE CONNECTION pg TYPE = 'postgres' URL = '${server.url()}'`);
      const client = new pg.Client(server.url());
      await client.connect();
      return client;
    };
    return this.#once('postgres', connect, (client) => client.end());
  }

  /** The bytes in each store. */
  async sizes() {
    const database = await this.#opened.get('postgres')?.query('SELECT pg_database_size(current_database()) AS size');
    const warehouse = this.path('.penstock/warehouse.duckdb');
    return {
      warehouse: bytesIn(warehouse) + bytesIn(`${warehouse}.wal`),
      log: bytesIn(`${warehouse}.wal`),
      state: bytesIn(this.path('.penstock/state')),
      postgres: Number(database?.rows[0].size ?? 0),
      delta: bytesIn(this.path('lake')),
    };
  }

  async #once(name, open, close) {
    if (!this.#opened.has(name)) {
      const opened = await open();
      this.#opened.set(name, opened);
      atEnd(() => close(opened));
    }
    return this.#opened.get(name);
  }
}
