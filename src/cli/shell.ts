import { createInterface } from 'node:readline';
import type { Client } from '../engine/protocol.ts';
import { isComplete } from '../sql/script.ts';

/** Reads statements from a terminal until its end, or until `signal`. Ctrl-C ends only the statement at hand. */
export async function shell(client: Client, signal: AbortSignal): Promise<void> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, signal });
  let text = '';
  let isBusy = false;
  let isClosed = false;
  const prompt = (): void => {
    lines.setPrompt(text ? '       -> ' : 'penstock> ');
    if (!isClosed) lines.prompt();
  };
  lines.on('close', () => {
    isClosed = true;
  });
  lines.on('SIGINT', () => {
    if (isBusy) return void client.cancel().catch(() => {});
    text = '';
    lines.write('', { ctrl: true, name: 'u' });
    process.stderr.write('\n');
    prompt();
  });

  process.stderr.write('End each statement with a semicolon. Ctrl-D leaves.\n');
  prompt();
  for await (const line of lines) {
    if (!text && /^\s*(exit|quit|\\q);?\s*$/i.test(line)) break;
    text += `${line}\n`;
    if (isComplete(text)) {
      isBusy = true;
      await client.execute({ text, directory: process.cwd() });
      isBusy = false;
      text = '';
    }
    prompt();
  }
  lines.close();
}
