import type { Connection } from '../../connectors/duckdb/connection.ts';
import type { Databases } from '../../connectors/duckdb/databases.ts';
import { DATABASE, DEFAULT_SCHEMA } from '../../connectors/duckdb/schema.ts';
import { INFORMATION_SCHEMA, INFORMATION_VIEWS } from '../../connectors/duckdb/system-views.ts';
import { PenstockError } from '../core/errors.ts';
import type { TableName } from '../core/target.ts';
import { type Reference, referencesIn } from '../sql/references.ts';

type Current = readonly [database: string, schema: string];

/** With one database, a statement that has none of these is not read again. */
const MAY_NEED_REWRITING = /information_schema|^USE\b|^(DETACH|ATTACH)\b/i;

const CREATES_SCHEMA = /^CREATE\s+(OR\s+REPLACE\s+)?SCHEMA\b/i;

/** What names mean in one session, which follows USE. */
export class SessionNames {
  /** Until then, the session is where it began. */
  mayHaveMoved = false;
  private readonly databases: Databases;
  private readonly connection: Connection;

  constructor(databases: Databases, connection: Connection) {
    this.databases = databases;
    this.connection = connection;
  }

  /** An ATTACHed database has no pipelines, so there it is the default one. */
  async currentDatabase(): Promise<string> {
    return this.databases.find((await this.current())[0]) ?? DATABASE;
  }

  /** Undefined in an ATTACHed database, where nothing of ours is kept. */
  async resolve(name: readonly string[]): Promise<TableName | undefined> {
    if (name.length === 2 && !this.databases.find(name[0])) {
      const attached = await this.connection.rows('FROM duckdb_databases() WHERE lower(database_name) = lower($1)', [
        name[0],
      ]);
      if (attached.length > 0) return undefined;
    }
    return this.databases.resolve(name, ...(await this.current()));
  }

  /** An index is in the database of the table that its statement names. */
  async resolveIndex(name: readonly string[], sql: string): Promise<TableName | undefined> {
    const indexed = referencesIn(sql).find(({ role }) => role === 'indexed');
    const table = indexed && (await this.resolve(indexed.parts));
    return table && this.databases.resolve(name, table.database, (await this.current())[1]);
  }

  /**
   * SQL as DuckDB must have it. There a database's default schema is `main`, so `USE db` and `db.t`
   * are given `public`, and our views of `information_schema` are read from where they are.
   */
  async rewrite(sql: string): Promise<string> {
    if (this.databases.names.length === 1 && !MAY_NEED_REWRITING.test(sql)) return sql;
    let rewritten = '';
    let done = 0;
    const references = referencesIn(sql);
    if (CREATES_SCHEMA.test(sql)) this.checkSchemaName(references.at(-1)?.parts.at(-1) ?? '');
    for (const reference of references) {
      const { parts, start, ends } = reference;
      const schema = informationSchemaIn(parts);
      if (schema !== undefined) {
        rewritten += sql.slice(done, start) + INFORMATION_SCHEMA;
        done = ends[schema];
      } else if (await this.lacksSchema(reference)) {
        rewritten += `${sql.slice(done, ends[0])}.${DEFAULT_SCHEMA}`;
        done = ends[0];
      }
    }
    return rewritten + sql.slice(done);
  }

  /** Otherwise `name.t` could mean a table of either, and a stored pipeline would take the database's. */
  private checkSchemaName(name: string): void {
    if ((this.databases.find(name) ?? DATABASE) !== DATABASE)
      throw new PenstockError(`${name} is the name of a database, so a schema cannot have it.`);
  }

  private async lacksSchema({ parts, role }: Reference): Promise<boolean> {
    const database = this.databases.find(parts[0]);
    if (!database || role === 'other') return false;
    if (role === 'detach')
      throw new PenstockError(`Database ${database} is Penstock's own, and stays attached. DROP DATABASE removes one.`);
    if (role === 'use') return parts.length === 1;
    const object = role === 'column' ? parts.slice(0, -1) : parts;
    return object.length === 2 && (await this.resolve(object))?.schema === DEFAULT_SCHEMA;
  }

  private async current(): Promise<Current> {
    if (!this.mayHaveMoved) return [DATABASE, DEFAULT_SCHEMA];
    return (await this.connection.rows<Current>('SELECT current_database(), current_schema()'))[0];
  }
}

/** Which part of a name is `information_schema`, if one of our views follows it. */
function informationSchemaIn(parts: readonly string[]): number | undefined {
  const index = parts.findIndex((part) => part.toLowerCase() === 'information_schema');
  return index >= 0 && Object.hasOwn(INFORMATION_VIEWS, parts[index + 1]?.toLowerCase()) ? index : undefined;
}
