import type { UniqueKey } from '../../src/core/merge.ts';
import { quoteText } from '../../src/core/sql-text.ts';
import type { Table } from '../../src/core/target.ts';
import { COUNTED_COLUMNS, countedName } from '../merge/counted.ts';
import { createGraves, gravesName } from '../merge/statements.ts';
import type { Connection } from './connection.ts';
import { type Constraint, constraintsOf } from './constraints.ts';
import { qualified } from './marks.ts';
import { OWN_SCHEMA, ownIn } from './schema.ts';
import { markOf } from './tables.ts';

export interface Rules {
  readonly constraints: readonly Constraint[];
  /** The load deletes, and another table's foreign key may refuse that. */
  readonly mindsDeletes: boolean;
}

/** What a merge asks of the catalog, and the tables of Penstock's own that it makes there. */
export class Catalog {
  private readonly connection: Connection;
  private readonly answers: Map<string, unknown>;

  /** `answers` are those of earlier commits, if they still hold. It adds to them. */
  constructor(connection: Connection, answers: Map<string, unknown>) {
    this.connection = connection;
    this.answers = answers;
  }

  rulesOf(table: Table, deletes: boolean): Promise<Rules> {
    const { connection } = this;
    const referrers = `SELECT 1 FROM duckdb_constraints()
      WHERE database_name = ${quoteText(table.database)} AND lower(referenced_table) = lower(${quoteText(table.name)})`;
    return this.once(table, ['rules', deletes], async () => ({
      constraints: await constraintsOf(connection, table),
      mindsDeletes: deletes && (await connection.rows(referrers)).length > 0,
    }));
  }

  gravesOf(table: Table, key: UniqueKey, version: string): Promise<Table> {
    const { connection } = this;
    return this.once(table, ['graves', key.columns, version], async () => {
      const graves = { ...table, schema: OWN_SCHEMA, name: gravesName(await markOf(connection, table), key, version) };
      await connection.run(createGraves(qualified(graves), qualified(table), key, version));
      return graves;
    });
  }

  countedListOf(table: Table): Promise<string> {
    const { connection } = this;
    return this.once(table, ['counted'], async () => {
      const list = `${ownIn(table.database)}.${countedName(await markOf(connection, table))}`;
      await connection.run(`CREATE TABLE IF NOT EXISTS ${list} (${COUNTED_COLUMNS})`);
      return list;
    });
  }

  private async once<Answer>(table: Table, about: readonly unknown[], ask: () => Promise<Answer>): Promise<Answer> {
    const question = JSON.stringify([qualified(table), about]);
    if (!this.answers.has(question)) this.answers.set(question, await ask());
    return this.answers.get(question) as Answer;
  }
}
