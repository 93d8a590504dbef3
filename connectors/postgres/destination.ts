import type {
  Destination,
  DestinationContext,
  DestinationHold,
  RemoteCreation,
  RemoteName,
} from '../../src/core/destination.ts';
import { PenstockError } from '../../src/core/errors.ts';
import type { Holdings, Tally } from '../../src/core/holdings.ts';
import type { SqlEngine } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { TableColumn } from '../../src/core/target.ts';
import { addColumns } from '../merge/add-columns.ts';
import { type Address, addressOf } from './address.ts';
import type { PostgresOptions } from './definition.ts';
import { PostgresHold } from './hold.ts';
import { declarationOf } from './merge-types.ts';
import { LOCK_CLASS } from './own-schema.ts';
import { Session } from './session.ts';
import { describeTable, folded, type ServerTable } from './tables.ts';

/** A start asks several things in a row, and one login does for all. */
const SPARE_MS = 1000;

class PostgresDestination implements Destination {
  private readonly address: Address;
  private readonly engine: SqlEngine;
  private readonly sessions = new Set<Session>();
  private spare: { readonly session: Session; readonly timer: NodeJS.Timeout } | undefined;

  constructor(address: Address, engine: SqlEngine) {
    this.address = address;
    this.engine = engine;
  }

  describeTable(name: RemoteName): Promise<ServerTable['description']> {
    return this.transaction(async (session) => (await describeTable(session, name)).description);
  }

  async acquire(pipeline: string): Promise<DestinationHold> {
    const session = await this.take();
    return PostgresHold.acquire(session, this.engine, pipeline, () => this.release(session)).catch((error: unknown) => {
      this.end(session);
      throw error;
    });
  }

  async inspect(pipeline: string, tallies: readonly Tally[]): Promise<Holdings> {
    const { holdingsOf } = await import('./holdings.ts');
    const session = await this.take();
    return session.snapshot(() => holdingsOf(session, pipeline, tallies)).finally(() => this.release(session));
  }

  async addColumns(name: RemoteName, columns: readonly TableColumn[]): Promise<void> {
    await this.transaction(async (session) =>
      addColumns((sql) => session.query(sql), (await describeTable(session, name)).sql, columns, declarationOf),
    );
  }

  async expireRejected(pipeline: string, _tables: readonly RemoteName[], seconds: number): Promise<void> {
    const { expireRejected } = await import('./expire.ts');
    await expireRejected((work) => this.transaction(work), pipeline, seconds);
  }

  async createTable({ name, isQuoted, orReplace, ifNotExists, body }: RemoteCreation): Promise<void> {
    if (name.length > 2)
      throw new PenstockError(`${name.join('.')} has too many parts. The connection's URL names the database.`);
    const table = name.map((part, index) => (isQuoted[index] ? quoteName(part) : quoteName(folded(part)))).join('.');
    await this.transaction(async (session) => {
      // IF NOT EXISTS does not see a table that another node is making.
      await session.query(`SELECT pg_advisory_xact_lock(${LOCK_CLASS}, 0)`);
      if (orReplace) await session.query(`DROP TABLE IF EXISTS ${table}`);
      await session.query(`CREATE TABLE ${ifNotExists ? 'IF NOT EXISTS' : ''} ${table} ${body}`, []);
    });
  }

  async close(): Promise<void> {
    for (const session of this.sessions) this.end(session);
  }

  private async transaction<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    const session = await this.take();
    try {
      return await session.transaction(() => work(session));
    } finally {
      this.release(session);
    }
  }

  private async take(): Promise<Session> {
    const spare = this.spare?.session;
    if (spare?.isReusable) {
      this.forgetSpare();
      return spare;
    }
    const session = await Session.open(this.address);
    this.sessions.add(session);
    return session;
  }

  private release(session: Session): void {
    if (this.spare || !session.isReusable) this.end(session);
    else this.spare = { session, timer: setTimeout(() => this.end(session), SPARE_MS) };
  }

  private end(session: Session): void {
    if (this.spare?.session === session) this.forgetSpare();
    this.sessions.delete(session);
    session.close();
  }

  private forgetSpare(): void {
    clearTimeout(this.spare?.timer);
    this.spare = undefined;
  }
}

export async function createDestination(
  options: PostgresOptions,
  { connection, directory, engine }: DestinationContext,
): Promise<Destination> {
  return new PostgresDestination(await addressOf(options, connection, directory), engine);
}
