import type { Client, QueryConfig, QueryResult } from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { Failure, isRowFailure } from '../../src/core/errors.ts';
import type { Address } from './address.ts';
import { connect, cut } from './connect.ts';
import { toFailure } from './failures.ts';
import { Watchdog } from './watchdog.ts';

/** PostGIS moves a point that is off the globe, and only gives notice. */
const COERCED = /^Coordinate values were coerced/;
const ABANDONED_MS = 60_000;

/** Every setting lasts for the transaction alone, so a pooler may share the server's connection. */
function beginning(timeoutMs: number, isolation: string): string {
  const settings = {
    lock_timeout: timeoutMs,
    statement_timeout: 0,
    idle_in_transaction_session_timeout: Math.max(timeoutMs, ABANDONED_MS),
    tcp_keepalives_idle: ABANDONED_MS / 1000,
    client_min_messages: 'notice',
    TimeZone: 'UTC',
    DateStyle: 'ISO, YMD',
    IntervalStyle: 'postgres',
  };
  const statements = Object.entries(settings).map(([name, value]) => `SET LOCAL ${name} = '${value}';`);
  return `BEGIN ISOLATION LEVEL ${isolation}; ${statements.join(' ')} SELECT pg_backend_pid() AS backend,
    set_config('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true),
    current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII') AS "takesUnicode"`;
}

/** One connection, used by one caller at a time and only in transactions. Its errors are `Failure`s. */
export class Session {
  readonly address: Address;
  /** The database can store any character. */
  takesUnicode = true;
  private readonly client: Client;
  private readonly watchdog: Watchdog;
  private isInTransaction = false;
  private hasCoerced = false;

  private constructor(client: Client, address: Address) {
    this.client = client;
    this.address = address;
    this.watchdog = new Watchdog(client, address);
    client.on('notice', ({ message = '' }) => {
      this.hasCoerced ||= COERCED.test(message);
    });
  }

  static async open(address: Address): Promise<Session> {
    return new Session(await connect(address), address);
  }

  get isReusable(): boolean {
    return !this.isInTransaction && this.client.connection.stream.writable;
  }

  /** Gives the rows of the last statement. With `values`, even none, the server takes just one statement. */
  async query<Row>(text: string, values?: readonly unknown[]): Promise<Row[]> {
    const query = { text, values, queryMode: values && 'extended' } as QueryConfig;
    const results: QueryResult | QueryResult[] = await this.answer(this.client.query(query), false);
    return [results].flat().at(-1)?.rows as Row[];
  }

  /** Runs a statement that writes the user's rows, and so may fail for one of them. */
  async write(text: string): Promise<void> {
    await this.answer(this.client.query(text), true);
  }

  /** Runs a COPY FROM STDIN. `send` resolves when the socket can take more. */
  async copy(text: string, produce: (send: (bytes: Uint8Array) => Promise<unknown>) => Promise<void>): Promise<void> {
    const stream = this.client.query(copyFrom(text));
    let refusal: unknown;
    // The stream reports the server's error, but neither closes nor calls back afterwards.
    const refused = new Promise<void>((resolve) =>
      stream.on('error', (error) => {
        refusal ??= error;
        resolve();
      }),
    );
    const step = (start: (done: () => void) => void): Promise<void> => {
      const taken = refusal ? refused : Promise.race([refused, new Promise<void>(start)]);
      return this.answer(
        taken.then(() => (refusal ? Promise.reject(refusal) : undefined)),
        true,
      );
    };
    try {
      await produce((bytes) => step((done) => stream.write(bytes, () => done())));
    } catch (error) {
      if (!refusal) await step(() => stream.destroy()).catch(() => {});
      throw error;
    }
    await step((done) => stream.end(() => done()));
  }

  /** Commits when `work` ends. Unless the server says that it has not, a failure then is `unknown`. */
  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = await this.begin(async () => {
      const done = await work();
      if (this.hasCoerced) throw new Failure('row', 'a coordinate is outside the range of geography');
      return done;
    });
    try {
      const { command } = await this.answer(this.client.query('COMMIT'), true);
      if (command !== 'COMMIT') throw new Failure('fatal', 'PostgreSQL rolled a transaction back at COMMIT.');
    } catch (error) {
      if (error instanceof Failure && error.kind === 'retry')
        throw new Failure('unknown', `${error.message}, during COMMIT`);
      if (isRowFailure(error)) this.ended();
      throw error;
    }
    this.ended();
    return result;
  }

  /** A transaction that is always rolled back. */
  async rehearsal<Result>(work: () => Promise<Result>, isolation?: string): Promise<Result> {
    const result = await this.begin(work, isolation);
    await this.rollBack();
    return result;
  }

  /** A transaction that sees one state of the database, and cannot write. */
  snapshot<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.rehearsal(work, 'REPEATABLE READ READ ONLY');
  }

  close(): void {
    cut(this.client);
  }

  private async begin<Result>(work: () => Promise<Result>, isolation = 'READ COMMITTED'): Promise<Result> {
    this.isInTransaction = true;
    this.hasCoerced = false;
    try {
      const [state] = await this.query<{ backend: number; takesUnicode: boolean }>(
        beginning(this.address.timeoutMs, isolation),
      );
      this.watchdog.backend = state.backend;
      this.takesUnicode = state.takesUnicode;
      return await work();
    } catch (error) {
      await this.rollBack().catch(() => {});
      throw error;
    }
  }

  private async rollBack(): Promise<void> {
    await this.query('ROLLBACK');
    this.ended();
  }

  private ended(): void {
    this.isInTransaction = false;
    this.watchdog.backend = undefined;
  }

  private answer<Result>(wait: Promise<Result>, mayBlameRows: boolean): Promise<Result> {
    return this.watchdog.during(wait).catch((error: unknown) => {
      throw toFailure(error, this.address.connection, mayBlameRows);
    });
  }
}
