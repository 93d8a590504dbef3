import type { Client, Output } from '../engine/protocol.ts';
import { PRINTERS, type Printer, printable } from './printers.ts';
import { ProgressLines } from './progress.ts';
import type { ResultFormat } from './usage.ts';

const REFRESH_MS = 250;

/** Results go to stdout. Logs, and on a terminal the progress below them, go to stderr. */
export class Terminal {
  hasShownError = false;
  private readonly format: ResultFormat;
  private printer: Printer | undefined;
  private progressHeight = 0;

  constructor(format: ResultFormat) {
    this.format = format;
  }

  readonly take = (output: Output): Promise<void> | undefined => {
    this.clearProgress();
    if (output.kind === 'log') {
      this.hasShownError ||= output.level === 'error';
      process.stderr.write(
        `${output.level === 'info' ? '' : `${output.level}: `}${output.message.split('\n').map(printable).join('\n')}\n`,
      );
      return undefined;
    }
    if (output.kind === 'columns') {
      this.printer = PRINTERS[this.format](output.names);
      return undefined;
    }
    const text = (output.kind === 'rows' ? this.printer?.rows(output.rows) : this.printer?.end()) ?? '';
    if (output.kind === 'end') this.printer = undefined;
    return new Promise((resolve) => void process.stdout.write(text, () => resolve()));
  };

  /** Shows the client's pipelines until the function that it gives is called. */
  showProgress(client: Client): () => void {
    if (!process.stderr.isTTY) return () => {};
    const lines = new ProgressLines();
    let isShown = true;
    const refresh = async (): Promise<void> => {
      const all = await client.progress().catch(() => []);
      if (!isShown || this.printer) return;
      const { columns, rows } = process.stderr;
      const shown = lines.next(all, Date.now()).slice(0, (rows || 24) - 1);
      this.clearProgress();
      process.stderr.write(shown.map((line) => `${printable(line).slice(0, (columns || 120) - 1)}\n`).join(''));
      this.progressHeight = shown.length;
    };
    const timer = setInterval(refresh, REFRESH_MS);
    return () => {
      isShown = false;
      clearInterval(timer);
      this.clearProgress();
    };
  }

  private clearProgress(): void {
    if (this.progressHeight === 0) return;
    process.stderr.moveCursor(0, -this.progressHeight);
    process.stderr.clearScreenDown();
    this.progressHeight = 0;
  }
}
