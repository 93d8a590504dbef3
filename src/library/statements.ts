import { Subject } from 'rxjs';
import { PenstockError } from '../core/errors.ts';
import type { Engine } from '../engine/engine.ts';
import type { Client, Output } from '../engine/protocol.ts';
import type { Log, Parameter } from './api/penstock.ts';
import type { Row } from './api/values.ts';
import { exactRows, type Result } from './exact-rows.ts';

/** Runs a program's SQL, one script at a time, and sorts a session's output into results and logs. */
export class Statements {
  readonly logs = new Subject<Log>();
  readonly directory: string;
  private result: Result | undefined;
  private failure = '';
  private turn: Promise<unknown> = Promise.resolve();

  constructor(directory: string) {
    this.directory = directory;
  }

  take(output: Output): void {
    if (output.kind === 'columns') this.result = { ...output, chunks: [] };
    else if (output.kind === 'rows') this.result?.chunks.push(output.rows);
    else if (output.kind !== 'log') return;
    else if (output.fault) this.failure = output.message;
    else this.logs.next({ level: output.level, message: output.message });
  }

  run(
    { client, engine }: { readonly client: Client; readonly engine: Engine },
    text: string,
    given: readonly Parameter[],
    signal: AbortSignal,
  ): Promise<Row[]> {
    const parameters = given.length > 0 ? given : undefined;
    const cancel = (): void => void client.cancel();
    const rows = this.turn.then(async () => {
      signal.throwIfAborted();
      signal.addEventListener('abort', cancel);
      const succeeded = await client.execute({ text, parameters, directory: this.directory, repeatable: true });
      const { result } = this;
      this.result = undefined;
      signal.removeEventListener('abort', cancel);
      if (!succeeded) throw signal.aborted ? signal.reason : new PenstockError(this.failure);
      return result ? exactRows(result, engine.warehouse) : [];
    });
    this.turn = rows.catch(() => {});
    return rows;
  }

  get idle(): Promise<unknown> {
    return this.turn;
  }
}
