import { messageOf } from '../../src/core/errors.ts';
import type { Connection } from './connection.ts';

const PREFIX = '_penstock_geometry_';
const MISSING = new RegExp(`${PREFIX}\\w+ does not exist`);

/** Our functions that run in JavaScript, which DuckDB is given when some SQL first needs them. */
export class Functions {
  private readonly connect: () => Promise<Connection>;
  private provided: Promise<void> | undefined;

  constructor(connect: () => Promise<Connection>) {
    this.connect = connect;
  }

  provide(): Promise<void> {
    this.provided ??= import('./functions/register.ts').then(async ({ register }) => {
      const connection = await this.connect();
      register(connection.raw, PREFIX);
      connection.close();
    });
    return this.provided;
  }

  /** Binds or runs `sql`. A stored view or macro may need the functions unseen, which fails before anything is done. */
  async providing<Result>(sql: string, work: () => Promise<Result>): Promise<Result> {
    if (sql.includes(PREFIX)) await this.provide();
    try {
      return await work();
    } catch (error) {
      if (!MISSING.test(messageOf(error))) throw error;
      await this.provide();
      return work();
    }
  }
}
