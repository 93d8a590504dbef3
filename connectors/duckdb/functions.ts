import type { Connection } from './connection.ts';

/** Our own functions, which DuckDB is given when some SQL first names them. */
export class Functions {
  readonly connect: () => Promise<Connection>;

  constructor(connect: () => Promise<Connection>) {
    this.connect = connect;
  }

  async provideFor(_sql: string): Promise<void> {}
}
