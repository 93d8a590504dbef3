import type { FileVersion } from '../../src/core/files.ts';
import { quoteText } from '../../src/core/sql-text.ts';
import type { TableName } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { rowsOf } from './given-rows.ts';
import { qualified } from './marks.ts';
import { OWN_SCHEMA, ownIn } from './schema.ts';

/** A file that COPY loaded into a table. */
export interface CopiedFile extends Pick<FileVersion, 'name' | 'size' | 'modified' | 'version'> {
  /** The endpoint that it came from, where it has one. */
  readonly service: string;
}

export interface CopyRecord {
  readonly copyId: string;
  readonly files: readonly (CopiedFile & { readonly loaded: number; readonly rejected: number })[];
}

const NAME = 'copied_files';
const FILE =
  'name VARCHAR, service VARCHAR, size BIGINT, modified DOUBLE, version VARCHAR, loaded BIGINT, rejected BIGINT';
const SAME_FILE = 'stored.mark = $1 AND stored.name = given.name AND stored.service = given.service';

/** The files that COPY has loaded into one database's tables. A table is known by its mark, which dies with it. */
export class CopyLedger {
  private readonly connection: Connection;
  private readonly database: string;
  private readonly table: string;

  constructor(connection: Connection, database: string) {
    this.connection = connection;
    this.database = database;
    this.table = `${ownIn(database)}.${NAME}`;
  }

  /** A database has no ledger until its first COPY. */
  async exists(): Promise<boolean> {
    const found = await this.connection.rows(
      `SELECT 1 FROM duckdb_tables() WHERE database_name = ${quoteText(this.database)} AND schema_name = '${OWN_SCHEMA}' AND table_name = '${NAME}'`,
    );
    return found.length > 0;
  }

  /** Makes the ledger, and forgets the files of tables that are gone. */
  async prepare(): Promise<void> {
    await this.connection.run(`
      CREATE TABLE IF NOT EXISTS ${this.table} (mark VARCHAR, copy_id VARCHAR, ${FILE}, created_at TIMESTAMP);
      DELETE FROM ${this.table} WHERE mark IN (
        SELECT mark FROM (SELECT DISTINCT mark FROM ${this.table})
        WHERE NOT EXISTS (FROM duckdb_tables() WHERE database_name = ${quoteText(this.database)} AND contains(comment, mark)))`);
  }

  /** What a table holds of the files under a root. */
  filesUnder(mark: string, root: string): Promise<CopiedFile[]> {
    return this.files('mark = $1 AND starts_with(name, $2)', [mark, root]);
  }

  /** The files of which one COPY loaded every record. */
  wholeFilesOf(copyId: string): Promise<CopiedFile[]> {
    return this.files('copy_id = $1 AND rejected = 0', [copyId]);
  }

  async record(mark: string, { copyId, files }: CopyRecord): Promise<void> {
    await this.forget(mark, files);
    await this.connection.run(`INSERT INTO ${this.table} SELECT $1, $3, given.*, now() FROM ${rowsOf(FILE)}`, [
      mark,
      JSON.stringify(files),
      copyId,
    ]);
  }

  async forget(mark: string, files: readonly CopiedFile[]): Promise<void> {
    const given = rowsOf('name VARCHAR, service VARCHAR');
    const keys = JSON.stringify(files.map(({ name, service }) => ({ name, service })));
    await this.connection.run(`DELETE FROM ${this.table} AS stored USING ${given} WHERE ${SAME_FILE}`, [mark, keys]);
  }

  /** The statement that forgets a table's files, provided that it is empty: a temporary table may have had its name. */
  clearing(table: TableName, mark: string): string {
    return `DELETE FROM ${this.table} WHERE mark = ${quoteText(mark)} AND NOT EXISTS (FROM ${qualified(table)})`;
  }

  private async files(condition: string, parameters: readonly string[]): Promise<CopiedFile[]> {
    const rows = await this.connection.rows<[string, string, number, number, string]>(
      `SELECT name, service, size, modified, version FROM ${this.table} WHERE ${condition}`,
      parameters,
    );
    return rows.map(([name, service, size, modified, version]) => ({ name, service, size, modified, version }));
  }
}
