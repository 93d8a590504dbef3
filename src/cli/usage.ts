import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf, PenstockError } from '../core/errors.ts';
import { suggest } from '../core/names.ts';

export const USAGE = `Usage:
  penstock run FILE... [--data DIR] [--until-idle]
      Run SQL scripts and pipeline files (.yaml, .json), and stay up while any of their pipelines runs.
  penstock sql [FILE | -e TEXT] [--data DIR] [--format table|csv|json]
      Run statements, in the process that holds the data directory if there is one.
      With no statement, read them from a shell or from standard input.

Options:
  --data DIR      The state store and the warehouse (default .penstock)
  --until-idle    Load what the sources hold now, commit, and exit
  --format NAME   How results are printed (default table)
  --help, --version
`;

export class UsageError extends PenstockError {}

export const FORMATS = ['table', 'csv', 'json'] as const;

export type ResultFormat = (typeof FORMATS)[number];

export interface Work {
  readonly name: 'run' | 'sql';
  readonly files: readonly string[];
  readonly texts: readonly string[];
  readonly dataDirectory: string;
  readonly untilIdle: boolean;
  readonly format: ResultFormat;
}

export type Command = { readonly name: 'help' | 'version' } | Work;

const OPTIONS = {
  data: { type: 'string', default: '.penstock' },
  'until-idle': { type: 'boolean', default: false },
  execute: { type: 'string', short: 'e', multiple: true, default: [] as string[] },
  format: { type: 'string', default: 'table' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
} as const;

function parse(
  args: readonly string[],
): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> {
  // SQL may start with a comment, which would look like an option.
  const joined = args.flatMap((arg, index) =>
    args[index - 1] === '-e' ? [] : arg === '-e' && index + 1 < args.length ? [`--execute=${args[index + 1]}`] : [arg],
  );
  try {
    return parseArgs({ args: joined, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    const unknown = /^Unknown option '([^']+)'/.exec(messageOf(error))?.[1];
    throw new UsageError(
      unknown
        ? `There is no option ${unknown}.${suggest(
            unknown,
            Object.keys(OPTIONS).map((name) => `--${name}`),
          )}`
        : messageOf(error),
    );
  }
}

export function parseCommand(args: readonly string[]): Command {
  const { values, positionals } = parse(args);
  const [name, ...files] = positionals;
  if (values.help || name === 'help') return { name: 'help' };
  if (values.version) return { name: 'version' };
  if (name !== 'run' && name !== 'sql')
    throw new UsageError(
      name ? `There is no command ${name}.${suggest(name, ['run', 'sql'])}` : 'A command is needed.',
    );
  const format = FORMATS.find((each) => each === values.format);
  if (!format) throw new UsageError(`There is no format ${values.format}.${suggest(values.format, FORMATS)}`);
  if (name === 'run' && (files.length === 0 || values.execute.length > 0))
    throw new UsageError('run takes one or more script files.');
  if (name === 'sql' && files.length + Math.min(values.execute.length, 1) > 1)
    throw new UsageError('sql takes one file, or -e.');
  return {
    name,
    files,
    texts: values.execute,
    dataDirectory: resolve(values.data),
    untilIdle: values['until-idle'],
    format,
  };
}
