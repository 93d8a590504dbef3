import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import type { ColumnType } from '../../src/core/column-type.ts';
import type { Json } from '../../src/core/json.ts';
import type { SqlEngine, Staged } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { Connection } from './connection.ts';
import { Databases, removeIfUnfinished } from './databases.ts';
import { toFailure } from './failures.ts';
import { Functions } from './functions.ts';
import { DATABASE, DEFAULT_SCHEMA, ensureSchema } from './schema.ts';
import { SchemaChanges } from './schema-changes.ts';
import { Staging } from './staging.ts';
import { Traffic } from './traffic.ts';

const SETTINGS = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };
const IDLE_CONNECTIONS = 4;
const SWEEP_MS = 5000;

/** The embedded DuckDB database, which is also the engine that transforms run on. */
export class Warehouse implements SqlEngine {
  readonly changes = new SchemaChanges();
  readonly traffic: Traffic;
  private readonly instance: DuckDBInstance;
  private readonly own: Connection;
  readonly staging: Staging;
  readonly functions: Functions;
  readonly databases: Databases;
  /** Where its connections look for a bare name. */
  private readonly database: string = DATABASE;
  private readonly idle = new Map<string, Connection[]>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly sweeping = setInterval(() => this.sweep().catch(() => {}), SWEEP_MS).unref();

  private constructor(
    instance: DuckDBInstance,
    own: Connection,
    traffic: Traffic,
    databases: Databases,
    dataDirectory: string,
  ) {
    this.traffic = traffic;
    this.instance = instance;
    this.databases = databases;
    this.own = own;
    this.staging = new Staging(own, dataDirectory);
    this.functions = new Functions(() => this.connect());
  }

  static async open(dataDirectory: string): Promise<Warehouse> {
    const path = join(dataDirectory, `${DATABASE}.duckdb`);
    removeIfUnfinished(path);
    const instance = await DuckDBInstance.create(path, SETTINGS).catch((error: unknown) => {
      throw toFailure(error);
    });
    const traffic = new Traffic();
    const own = new Connection(await instance.connect(), traffic);
    try {
      await own.run(
        `SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; SET errors_as_json = true; ATTACH ':memory:' AS sys`,
      );
      await ensureSchema(own, DATABASE, path);
      const databases = new Databases(dataDirectory);
      await databases.attachAll(own);
      return new Warehouse(instance, own, traffic, databases, dataDirectory);
    } catch (error) {
      own.close();
      instance.closeSync();
      throw error;
    }
  }

  /** DuckDB binds all its own views when a table is first described, which need not wait for that. */
  warm(): void {
    this.query('SELECT count(*) FROM duckdb_columns()').catch(() => {});
  }

  /** For many users at once: threads take turns between queries, so that a long one does not keep them. */
  async share(memoryBytes: number | undefined, threads: number | undefined): Promise<void> {
    this.traffic.isShared = true;
    await this.own.run('SET GLOBAL scheduler_process_partial = true');
    this.traffic.cacheTrimmer.statedBytes = memoryBytes ?? 0;
    if (memoryBytes) await this.own.run(`SET GLOBAL memory_limit = '${memoryBytes}B'`);
    if (threads) await this.own.run(`SET GLOBAL threads = ${threads}`);
  }

  /** The same warehouse, in which a macro, type or table with a bare name is one of this database. */
  within(database: string): Warehouse {
    return Object.create(this, { database: { value: database } });
  }

  /** A pipeline may outlast its database's file, and must still be dropped. */
  private get current(): string {
    return this.databases.find(this.database) ?? DATABASE;
  }

  /** A connection for the caller to keep, and to close. */
  async connect(): Promise<Connection> {
    const connection = new Connection(await this.instance.connect(), this.traffic);
    await connection.run(
      `SET errors_as_json = true; SET SESSION TimeZone = 'UTC'; USE ${quoteName(this.current)}.${DEFAULT_SCHEMA}`,
    );
    return connection;
  }

  borrow<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    const result = (async () => {
      const idle = this.idle.get(this.current) ?? [];
      this.idle.set(this.current, idle);
      const connection = idle.pop() ?? (await this.connect());
      try {
        return await work(connection);
      } finally {
        if (idle.length < IDLE_CONNECTIONS) idle.push(connection);
        else connection.close();
      }
    })();
    this.closeAfter(result);
    return result;
  }

  /** Work on a borrowed connection that sees one state of the catalog, and is kept whole or not at all. */
  transaction<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    return this.borrow((connection) => connection.transaction(() => work(connection)));
  }

  /** Keeps the warehouse open until some work on a connection has ended. */
  closeAfter(work: Promise<unknown>): void {
    const settled: Promise<unknown> = work.catch(() => {}).then(() => this.underWay.delete(settled));
    this.underWay.add(settled);
  }

  async describe(query: string): Promise<ColumnType[]> {
    return this.functions.providing(query, () => this.borrow((connection) => connection.describe(query)));
  }

  query(query: string): Promise<Json[][]> {
    return this.borrow((connection) => connection.rows(query));
  }

  readVectors(...parts: Parameters<SqlEngine['readVectors']>): Promise<void> {
    return this.borrow(async (connection) => (await import('./read-vectors.ts')).readVectors(connection, ...parts));
  }

  reading<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.traffic.queries.during(work);
  }

  async functionNames(): Promise<string[]> {
    const names = await this.query(
      `SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type IN ('scalar', 'macro') AND function_name >= 'a' ORDER BY 1`,
    );
    return names.flat() as string[];
  }

  stage(...parts: Parameters<SqlEngine['stage']>): Promise<Staged> {
    return this.staging.stage(...parts);
  }

  sweep(): Promise<void> {
    return this.borrow((connection) => this.traffic.cacheTrimmer.sweep(connection));
  }

  async close(): Promise<void> {
    clearInterval(this.sweeping);
    await Promise.all([...this.underWay, this.staging.idle]);
    for (const connection of [...this.idle.values(), this.own].flat()) connection.close();
    this.instance.closeSync();
  }
}
