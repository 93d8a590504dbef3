import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { codeOf, messageOf } from '../core/errors.ts';
import type { Script } from '../engine/protocol.ts';
import { attach } from '../server/attach.ts';
import type { Attachment } from '../server/attachment.ts';
import { Terminal } from './terminal.ts';
import { type Command, UsageError } from './usage.ts';

type Work = Command & { readonly name: 'run' | 'sql' };

/** Gives undefined where the statements are to come from a shell. */
async function scriptsOf({ name, files, texts, untilIdle }: Work): Promise<Script[] | undefined> {
  const manner = { repeatable: name === 'run', untilIdle, sequential: true };
  const typed = (text: string): Script => ({ ...manner, text, directory: process.cwd() });
  if (texts.length > 0) return texts.map(typed);
  if (files.length === 0) return process.stdin.isTTY ? undefined : [typed(await readText(process.stdin))];
  return Promise.all(
    files.map(async (file) => {
      const text = await readFile(file, 'utf8').catch((error: unknown) => {
        throw new UsageError(
          codeOf(error) === 'ENOENT' ? `There is no file ${file}.` : `${file} cannot be read: ${messageOf(error)}`,
        );
      });
      return { ...manner, text, origin: file, directory: dirname(resolve(file)) };
    }),
  );
}

/** Says whether every statement and pipeline succeeded. */
export async function perform(command: Work): Promise<boolean> {
  const scripts = await scriptsOf(command);
  const terminal = new Terminal(command.format);
  const stopping = new AbortController();
  let attachment: Attachment | undefined;
  const interrupt = (): void => {
    // Before the directory is open nothing is in hand.
    if (!attachment) process.exit(0);
    stopping.abort();
    attachment.interrupt().catch(() => {});
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);

  attachment = await attach(
    command.dataDirectory,
    terminal.take,
    command.name === 'run' ? 'run' : scripts ? 'statements' : 'shell',
  );
  const { client, isHolder } = attachment;
  const hideProgress = scripts ? terminal.showProgress(client) : () => {};
  try {
    if (!scripts) {
      await (await import('./shell.ts')).shell(client, stopping.signal);
      const isLoading = isHolder && !stopping.signal.aborted && (await client.progress()).length > 0;
      if (isLoading)
        await terminal.take({
          kind: 'log',
          level: 'info',
          message: 'Waiting for the pipelines started here. Ctrl-C stops them.',
        });
    }
    for (const script of scripts ?? []) {
      if (await client.execute(script)) continue;
      if (isHolder || command.name === 'run') await client.interrupt();
      return false;
    }
    // What `sql` starts in another process goes on there.
    if (!isHolder && command.name === 'sql') return !terminal.hasShownError || !scripts;
    const waited = client.wait();
    if (isHolder) return await waited;
    // Pipelines that were running before this command are not its to stop, or to wait for once it is told to end.
    const told = new Promise<void>((resume) =>
      stopping.signal.aborted ? resume() : stopping.signal.addEventListener('abort', () => resume()),
    );
    waited.catch(() => {});
    return await Promise.race([waited, told.then(() => client.interrupt()).then(() => true)]);
  } finally {
    hideProgress();
    await attachment.close();
  }
}
