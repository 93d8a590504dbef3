import manifest from '../../package.json' with { type: 'json' };
import { codeOf, PenstockError } from '../core/errors.ts';
import { perform } from './commands.ts';
import { parseCommand, type Tool, USAGE, UsageError } from './usage.ts';

/** Each is loaded only when it is run, and says whether it succeeded. */
const TOOLS: Record<Tool, (args: readonly string[]) => Promise<boolean>> = {
  init: async (args) => (await import('./init.ts')).init(args),
  serve: async (args) => (await import('./serve.ts')).serve(args),
  test: async (args) => (await import('./test.ts')).test(args),
};

async function main(args: readonly string[]): Promise<number> {
  try {
    const command = parseCommand(args);
    if ('files' in command) return (await perform(command)) ? 0 : 1;
    if ('args' in command) return (await TOOLS[command.name](command.args)) ? 0 : 1;
    process.stdout.write(command.name === 'help' ? USAGE : `${manifest.version}\n`);
    return 0;
  } catch (error) {
    if (!(error instanceof PenstockError)) throw error;
    process.stderr.write(
      `error: ${error.message}\n${error instanceof UsageError && error.showsUsage ? `\n${USAGE}` : ''}`,
    );
    return error instanceof UsageError ? 2 : 1;
  }
}

// A reader that has gone, such as `head`, is no reason to stop loading.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') process.exitCode = 1;
  });
}

void main(process.argv.slice(2)).then((code) => {
  // All is closed and written by now, and taking the heap apart would only cost time.
  process.stderr.write('', () => process.exit(process.exitCode || code));
});
