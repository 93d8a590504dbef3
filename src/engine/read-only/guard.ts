import type { Engine } from '../engine.ts';
import type { ForWarehouse, WarehouseSession } from '../warehouse-session.ts';
import { Denied } from './denied.ts';
import { Inspection } from './inspection.ts';

const BEGIN = 'BEGIN TRANSACTION READ ONLY';
/** These run as we spell them, whatever the user wrote after the first word. */
const CONTROLS: Partial<Record<ForWarehouse['effect'], string>> = {
  begin: BEGIN,
  commit: 'COMMIT',
  rollback: 'ROLLBACK',
};
const USE = /^USE\s+(\w+|"[^"\0]+")(\.(\w+|"[^"\0]+"))?$/i;
const EXPLAIN = /^EXPLAIN\s+(ANALY[SZ]E\s+|\((ANALY[SZ]E|(ANALY[SZ]E,\s*)?FORMAT\s+\w+)\)\s*)?/i;

/**
 * Keeps a session to queries of users' tables and the system tables. A query must pass an
 * inspection of DuckDB's own parse tree, and then runs in the same read-only transaction.
 */
export class Guard {
  private readonly engine: Engine;
  private readonly session: WarehouseSession;
  /** The catalog's version when the transaction at hand began. */
  private version: number | undefined;

  constructor(engine: Engine, session: WarehouseSession) {
    this.engine = engine;
    this.session = session;
  }

  async run(statement: ForWarehouse, run: (allowed: ForWarehouse) => Promise<void>): Promise<void> {
    const { session } = this;
    const { connection, transaction } = session;
    const { kind, text, at, effect } = statement;
    const control = CONTROLS[effect];
    if (!transaction) this.version = this.engine.warehouse.changes.version;
    if (control) return run({ kind, at, effect, text: control });
    if (USE.test(text)) return run({ kind, at, effect, text });
    if (effect !== 'query' && !EXPLAIN.test(text)) throw new Denied('run this statement');

    if (!transaction) await connection.run(BEGIN);
    try {
      let passed: string | undefined;
      const check = async (sql: string): Promise<void> => {
        if (sql === passed) return;
        await new Inspection(connection, this.engine.warehouse, this.version).check(sql.replace(EXPLAIN, ''), at);
        passed = sql;
      };
      // Once as written, since expanding our functions binds parts of it, and once as it is run.
      await check(await session.names.rewrite(text));
      session.check = check;
      await run({ kind, at, text, effect: 'query' });
    } finally {
      // A cancellation can hit this too, and the transaction must not outlive the statement.
      if (!transaction) await connection.run('ROLLBACK').catch(() => connection.run('ROLLBACK').catch(() => {}));
    }
  }
}
