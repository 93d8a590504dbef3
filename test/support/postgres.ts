import { Client } from 'pg';
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { POSTGRES_PACKAGES, PostgresServer, postgresProgram } from '../../bench/postgres-server.ts';
import { missing } from './programs.ts';
import { Workspace } from './workspace.ts';

let databases = 0;

/**
 * Declares tests that share one server, which `body` gets as `pg.server` once they run. `pg.database()` makes
 * an empty database, and `pg.open()` also an engine that has it as connection `pg`. `files()` go in its data directory.
 */
export function withPostgres(title, body, { settings = {}, files = () => ({}) } = {}) {
  const reason = missing(postgresProgram('initdb'), POSTGRES_PACKAGES);
  describe.skipIf(reason)(reason ? `${title}: ${reason}` : title, () => {
    const pg = {
      database: (clauses) => Database.create(pg.server, clauses),
      open: async (clauses) => PostgresRig.open(await pg.database(clauses)),
    };
    beforeAll(async () => {
      pg.server = await PostgresServer.start({ fsync: 'off', ...settings }, files());
    });
    afterAll(() => pg.server?.stop());
    body(pg);
  });
}

/** A database, read and written by the `pg` client alone. */
class Database {
  constructor(server, name) {
    this.server = server;
    this.name = name;
    this.url = server.url(name);
  }

  static async create(server, clauses = '') {
    const name = `db${++databases}`;
    await new Database(server, 'postgres').sql(`CREATE DATABASE ${name} ${clauses}`);
    return new Database(server, name);
  }

  /** A client that lasts for the test. */
  async connect() {
    const client = new Client({ connectionString: this.url, options: '-c TimeZone=UTC' }).on('error', () => {});
    await client.connect();
    onTestFinished(() => client.end());
    return client;
  }

  /** The rows of the last statement. */
  async sql(text) {
    const client = this.client ?? (await this.connect());
    this.client = client.once('end', () => {
      this.client = undefined;
    });
    client.setMaxListeners(0);
    return [await client.query(text)].flat().at(-1).rows;
  }

  async column(query) {
    return (await this.sql(query)).map((row) => Object.values(row)[0]);
  }
}

export class PostgresRig {
  #files = 0;

  static async open(database, { url = database.url, options = '' } = {}) {
    const workspace = await Workspace.open();
    await workspace.sql(`CREATE CONNECTION pg TYPE = 'postgres' URL = '${url}' ${options}`);
    return Object.assign(new PostgresRig(), { database, workspace });
  }

  /** Loads one new file by a new pipeline `p`, keeping its bad records, which it gives. */
  async load(content, into, format = 'csv') {
    const folder = `in/${++this.#files}`;
    this.workspace.writeOld(`${folder}/a.txt`, content);
    const succeeded = await this.workspace.run(`DROP PIPELINE IF EXISTS p;
      CREATE PIPELINE p SOURCE FILESYSTEM PREFIX '${folder}' EXTRACT FORMAT ${format} ${into}; START PIPELINE p ERROR LIMIT -1`);
    if (!succeeded) throw new Error(this.workspace.logs.at(-1));
    return this.workspace.sql(
      'SELECT record_number::INT AS line, column_name AS column, error_message AS message FROM sys.pipeline_errors ORDER BY 1',
    );
  }

  /** Starts a continuous pipeline `p` on the CSV files in `in`. */
  follow(into = 'INTO pg.t SELECT $1') {
    return this.workspace.sql(
      `CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv ${into}; START PIPELINE p`,
    );
  }

  add(content) {
    this.workspace.writeOld(`in/${++this.#files}.csv`, content);
  }
}
