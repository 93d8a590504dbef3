import { Subject } from 'rxjs';
import type { QueryResult } from '../../connectors/duckdb/connection.ts';
import { PenstockError } from '../core/errors.ts';
import { Signal } from '../core/signal.ts';
import type { Engine } from '../engine/engine.ts';
import type { Output } from '../engine/protocol.ts';
import type { Session } from '../engine/session.ts';
import type { Log, Parameter } from './api/penstock.ts';
import type { Row } from './api/values.ts';
import { isCalling } from './custom/guard.ts';

interface Call {
  /** It was made while a pipeline waited for the program's code, so that code may be waiting for it. */
  readonly mayHoldPipeline: boolean;
  run(session: Session): Promise<void>;
}

/** Runs a program's SQL, one script at a time, and sorts a session's output into results and logs. */
export class Statements {
  readonly logs = new Subject<Log>();
  readonly directory: string;
  private readonly waiting = new Set<Call>();
  private readonly wake = new Signal();
  private readonly borrowers = new Map<Session, Session>();
  private failure = '';
  private turn: Promise<unknown> = Promise.resolve();

  constructor(directory: string) {
    this.directory = directory;
  }

  take(output: Output): void {
    if (output.kind !== 'log') return;
    if (output.fault) this.failure = output.message;
    else this.logs.next({ level: output.level, message: output.message });
  }

  run(
    { client, engine }: { readonly client: Session; readonly engine: Engine },
    text: string,
    given: readonly Parameter[],
    signal: AbortSignal,
  ): Promise<Row[]> {
    const script = { text, parameters: given.length > 0 ? given : undefined, directory: this.directory };
    const execute = async (session: Session): Promise<Row[]> => {
      let rows: Row[] = [];
      const take = async (result: QueryResult): Promise<void> => {
        rows = await (await import('./exact-rows.ts')).exactRows(result, engine.warehouse, signal);
      };
      const meanwhile = (work: Promise<void>): Promise<void> => this.lend(session, work);
      const cancel = (): void => void session.cancel();
      signal.throwIfAborted();
      signal.addEventListener('abort', cancel);
      const succeeded = await session.execute({ ...script, repeatable: true, take, meanwhile });
      signal.removeEventListener('abort', cancel);
      if (!succeeded) throw signal.aborted ? signal.reason : new PenstockError(this.failure);
      return rows;
    };
    return new Promise((resolve, reject) => {
      const call: Call = { mayHoldPipeline: isCalling(), run: (session) => execute(session).then(resolve, reject) };
      this.waiting.add(call);
      this.wake.raise();
      this.turn = this.turn.then(() => (this.waiting.delete(call) ? call.run(client) : undefined));
    });
  }

  get idle(): Promise<unknown> {
    return this.turn;
  }

  /** While a statement waits for pipelines, runs the calls that those may be waiting for. */
  private async lend(session: Session, work: Promise<void>): Promise<void> {
    let isDone = false;
    const end = (): void => {
      isDone = true;
      this.wake.raise();
    };
    work.then(end, end);
    while (!isDone) {
      const call = [...this.waiting].find(({ mayHoldPipeline }) => mayHoldPipeline);
      if (call && this.waiting.delete(call)) await call.run(this.borrowerOf(session));
      else await this.wake.wait();
    }
    return work;
  }

  private borrowerOf(session: Session): Session {
    // The program's own session hears of every pipeline already.
    const borrower =
      this.borrowers.get(session) ??
      session.borrower((output) => (output.kind === 'log' && output.pipeline ? undefined : this.take(output)));
    this.borrowers.set(session, borrower);
    return borrower;
  }
}
