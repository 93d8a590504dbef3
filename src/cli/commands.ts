import type { Sink } from '../engine/protocol.ts';
import { attach } from '../server/attach.ts';
import type { Attachment } from '../server/attachment.ts';
import { type Task, tasksOf } from './scripts.ts';
import { Terminal } from './terminal.ts';
import type { Work } from './usage.ts';

/** Says whether every statement and pipeline succeeded. */
export async function perform(command: Work): Promise<boolean> {
  const tasks = await tasksOf(command);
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

  let current: Task | undefined;
  const sink: Sink = (output) =>
    terminal.take(
      output.kind === 'log' && current?.relocate ? { ...output, message: current.relocate(output.message) } : output,
    );
  attachment =
    command.urls.length === 0
      ? await attach(command.dataDirectory, sink, command.name === 'run' ? 'run' : tasks ? 'statements' : 'shell')
      : await (await import('./reach.ts')).reach(command.urls, command.tokenFiles, sink);
  const { client, isHolder } = attachment;
  const hideProgress = tasks ? terminal.showProgress(client) : () => {};
  try {
    if (!tasks) {
      await (await import('./shell.ts')).shell(client, stopping.signal);
      const isLoading = isHolder && !stopping.signal.aborted && (await client.progress()).length > 0;
      if (isLoading)
        await terminal.take({
          kind: 'log',
          level: 'info',
          message: 'Waiting for the pipelines started here. Ctrl-C stops them.',
        });
    }
    for (current of tasks ?? []) {
      if (await client.execute(current.script)) continue;
      if (isHolder || command.name === 'run') await client.interrupt();
      return false;
    }
    // What `sql` starts in another process goes on there.
    if (!isHolder && command.name === 'sql') return !terminal.hasShownError || !tasks;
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
