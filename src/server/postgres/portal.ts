import { BackendMessageCode as Code } from 'pg-gateway';
import { Signal } from '../../core/signal.ts';
import type { Statement } from '../../engine/daemon/requests.ts';
import type { Fault, Output, Script } from '../../engine/protocol.ts';
import type { Session } from '../../engine/session.ts';
import {
  type Column,
  columnsOf,
  commandComplete,
  dataRow,
  empty,
  errorOf,
  errorOfFault,
  notice,
  PgError,
  rowDescription,
} from './messages.ts';
import type { Outbox } from './outbox.ts';

/** PostgreSQL only warns of these. Drivers send a ROLLBACK after a COMMIT that failed. */
function needlessness(statement: Statement | undefined, { transaction }: Session): string | undefined {
  const effect = statement?.kind === 'warehouse' ? statement.effect : undefined;
  if (effect === 'begin' && transaction === 'open') return 'A transaction is open already.';
  return (effect === 'commit' || effect === 'rollback') && !transaction ? 'No transaction is open.' : undefined;
}

/** One statement with its parameters, whose rows a client takes all at once or some at a time. */
export class Portal {
  readonly script: Script;
  readonly statement: Statement | undefined;
  readonly formats: readonly number[];
  /** The client is to be told its columns first: `always`, or only if it has any. */
  describes: 'always' | 'columns' | undefined;
  isFetching = false;
  private readonly session: Session;
  private readonly outbox: Outbox;
  private readonly paused = new Signal();
  private readonly resumed = new Signal();
  private running: Promise<void> | undefined;
  private columns: Column[] | undefined;
  private fault: Fault | undefined;
  private refusal: unknown;
  private wanted = 0;
  private state: 'open' | 'ended' | 'abandoned' = 'open';

  /** Without a statement, it is the empty query. */
  constructor(
    session: Session,
    outbox: Outbox,
    script: Script,
    statement: Statement | undefined,
    formats: readonly number[] = [],
  ) {
    this.session = session;
    this.outbox = outbox;
    this.script = script;
    this.statement = statement;
    this.formats = formats;
  }

  /** Sends up to `count` rows, or all if that is 0. Says whether it has not failed. */
  async fetch(count: number): Promise<boolean> {
    const { session, outbox, script, statement } = this;
    if (this.state === 'abandoned')
      throw new PgError('34000', 'The cursor was closed by a later statement. A connection has one open at a time.');
    this.wanted = count > 0 ? count : Number.POSITIVE_INFINITY;
    const warning = this.running ? undefined : needlessness(statement, session);
    if (warning) {
      outbox.add(notice('warning', warning));
      this.state = 'ended';
    }
    if (this.state === 'open') {
      if (this.running) this.resumed.raise();
      this.running ??= session.execute(script, statement ? [statement] : []).then(() => {
        if (this.state === 'open') this.state = 'ended';
        this.paused.raise();
      });
      this.isFetching = true;
      await this.paused.wait();
      this.isFetching = false;
    }
    if (this.fault) outbox.add(this.refusal ? errorOf(this.refusal, '') : errorOfFault(this.fault, script.text));
    else if (this.state === 'open') outbox.add(empty(Code.PortalSuspended));
    else {
      if (this.describes === 'always') outbox.add(empty(Code.NoData));
      outbox.add(
        statement ? commandComplete(statement.text, !!this.columns, session.rowCount) : empty(Code.EmptyQuery),
      );
    }
    return !this.fault;
  }

  /** Ends it if it is part way through its rows, which frees the session. */
  async abandon(): Promise<void> {
    if (!this.running || this.state !== 'open') return;
    this.state = 'abandoned';
    this.resumed.raise();
    await this.running;
  }

  /** Takes the session's output while it runs. */
  async take(output: Output): Promise<void> {
    if (output.kind === 'log') this.fault = output.fault;
    if (output.kind === 'columns') this.begin(output.names, output.types);
    if (output.kind !== 'rows') return;
    for (const row of output.rows) {
      if (this.wanted === 0) {
        this.paused.raise();
        await this.resumed.wait();
      }
      if (this.state === 'abandoned') throw new PgError('34000', 'The cursor was closed.');
      this.outbox.add(dataRow(this.columns ?? [], row));
      this.wanted--;
    }
    await this.outbox.flush();
  }

  private begin(names: readonly string[], types: readonly string[] | undefined): void {
    try {
      // A preview gives one for each INTO block, and only the simple protocol has room for that.
      if (this.columns && this.describes !== 'columns')
        throw new PgError('0A000', 'This statement has several results. Send it as a simple query.');
      if (this.columns) this.outbox.add(commandComplete('', true, this.session.rowCount));
      this.columns = columnsOf(names, types, this.formats);
    } catch (error) {
      this.refusal = error;
      throw error;
    }
    if (this.describes) this.outbox.add(rowDescription(this.columns));
    if (this.describes === 'always') this.describes = undefined;
  }
}
