import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { mkdir, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { PenstockError } from '../../src/core/errors.ts';
import { quoteName, quoteText } from '../../src/core/sql-text.ts';
import type { TableName } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { DATABASE, DEFAULT_SCHEMA, ensureSchema } from './schema.ts';

const HEADER_BYTES = 3 * 4096;
const EXTENSION = '.duckdb';
/** At three characters a byte, its file's name still fits every file system. */
const LONGEST_NAME_BYTES = 64;

/** A process killed as it made the file leaves less than its headers, which DuckDB will not open. */
export function removeIfUnfinished(path: string): void {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? HEADER_BYTES) < HEADER_BYTES) rmSync(path);
}

/** A name is never a path: all but ASCII letters, digits and underscores is percent-encoded. */
function fileOf(database: string): string {
  return database.replace(/\W+/g, (run) => Buffer.from(run).toString('hex').replace(/../g, '%$&')) + EXTENSION;
}

/** The default database and those that users made. The files are the only list of them, so a lost catalog loses none. */
export class Databases {
  private readonly folder: string;
  private readonly byKey = new Map([[DATABASE, DATABASE]]);

  constructor(dataDirectory: string) {
    this.folder = join(dataDirectory, 'databases');
  }

  get names(): string[] {
    return [...this.byKey.values()];
  }

  /** A database's name as it was created. */
  find(name: string): string | undefined {
    return this.byKey.get(name.toLowerCase());
  }

  /** What a name of one to three parts stands for. Undefined where it has a database that is not one of these. */
  resolve(parts: readonly string[], current: string, schema = DEFAULT_SCHEMA): TableName | undefined {
    const name = parts[parts.length - 1];
    const database = this.find(current);
    const named = parts.length > 1 ? this.find(parts[0]) : undefined;
    if (parts.length > 2) return named && parts.length === 3 ? { database: named, schema: parts[1], name } : undefined;
    if (named) return { database: named, schema: named === database ? schema : DEFAULT_SCHEMA, name };
    return database ? { database, schema: parts.length === 2 ? parts[0] : schema, name } : undefined;
  }

  async attachAll(connection: Connection): Promise<void> {
    for (const file of existsSync(this.folder) ? readdirSync(this.folder).sort() : []) {
      const name = percentDecode(file.slice(0, -EXTENSION.length));
      if (fileOf(name) === file) await this.attach(connection, name);
    }
  }

  async create(connection: Connection, name: string): Promise<void> {
    if (!/^\P{Cc}+$/u.test(name) || Buffer.byteLength(name) > LONGEST_NAME_BYTES)
      throw new PenstockError(`A database's name has 1 to ${LONGEST_NAME_BYTES} bytes, and no control characters.`);
    const [taken] = await connection.rows<[string]>(
      `SELECT IF(lower(database_name) = lower($1), 'an attached database', 'a schema of ' || database_name)
       FROM duckdb_schemas() WHERE lower($1) IN (lower(database_name), lower(schema_name)) LIMIT 1`,
      [name],
    );
    if (taken) throw new PenstockError(`${name} is the name of ${taken[0]}, so a database cannot have it.`);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    // A drop that was cut short may have left its log.
    await rm(`${this.pathOf(name)}.wal`, { force: true });
    await this.attach(connection, name);
    await this.syncFolder();
  }

  /** Does nothing more to a database that is gone. */
  async drop(connection: Connection, name: string): Promise<void> {
    this.byKey.delete(name.toLowerCase());
    await connection.run(`DETACH DATABASE IF EXISTS ${quoteName(name)}`);
    for (const suffix of ['', '.wal']) await rm(this.pathOf(name) + suffix, { force: true });
    if (existsSync(this.folder)) await this.syncFolder();
  }

  private pathOf(name: string): string {
    return join(this.folder, fileOf(name));
  }

  private async attach(connection: Connection, name: string): Promise<void> {
    const path = this.pathOf(name);
    removeIfUnfinished(path);
    await connection.run(`ATTACH ${quoteText(path)} AS ${quoteName(name)}`);
    await ensureSchema(connection, name, path).catch(async (error: unknown) => {
      await connection.run(`DETACH ${quoteName(name)}`);
      throw error;
    });
    this.byKey.set(name.toLowerCase(), name);
  }

  private async syncFolder(): Promise<void> {
    const folder = await open(this.folder);
    await folder.sync().finally(() => folder.close());
  }
}
