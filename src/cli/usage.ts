import { resolve } from 'node:path';
import { type ParseArgsConfig, parseArgs } from 'node:util';
import { messageOf, PenstockError } from '../core/errors.ts';
import { suggest } from '../core/names.ts';

export const USAGE = `Usage:
  penstock init PATH | s3://BUCKET/PREFIX | kafka://HOST:PORT/TOPIC [--name NAME] [OPTION=VALUE...]
      Sample a source, and print a script that loads it.
  penstock run FILE... [--data DIR] [--until-idle]
      Run SQL scripts and pipeline files (.yaml, .json), and stay up while any of their pipelines runs.
  penstock serve [FILE...] [--data DIR] [--port N] [--config FILE] [--SETTING VALUE]
      The same, but stay up until signalled, with an HTTP API, a web console and PostgreSQL's protocol.
  penstock sql [FILE | -e TEXT] [--data DIR | --url URL] [--format table|csv|json]
      Run statements, in the process that holds the data directory if there is one.
      With no statement, read them from a shell or from standard input.
  penstock test PATH...
      Run pipelines on fixture files, with no servers, and compare their rows with those expected.

Options:
  --data DIR      The state store and the warehouse (default .penstock)
  --until-idle    Load what the sources hold now, commit, and exit
  --format NAME   How results are printed (default table)
  --port N        The daemon's HTTP port (default 7470). PostgreSQL's protocol is on the next
  --config FILE   The daemon's settings, in YAML or JSON
  --url URL       A daemon to run the statements in, or a cluster's nodes with commas between them.
                  The token is in PENSTOCK_TOKEN or --token-file FILE
  --cluster NAME  Share the daemon's pipelines with others of this name, through --cluster-brokers HOST:PORT
  --help, --version
`;

export class UsageError extends PenstockError {
  readonly showsUsage: boolean;

  constructor(message: string, showsUsage = true) {
    super(message);
    this.showsUsage = showsUsage;
  }
}

export const FORMATS = ['table', 'csv', 'json'] as const;

export type ResultFormat = (typeof FORMATS)[number];

export interface Work {
  readonly name: 'run' | 'sql';
  readonly files: readonly string[];
  readonly texts: readonly string[];
  readonly dataDirectory: string;
  readonly urls: readonly string[];
  readonly tokenFiles: readonly string[];
  readonly untilIdle: boolean;
  readonly format: ResultFormat;
}

/** Commands that read their own arguments. */
const TOOLS = ['init', 'serve', 'test'] as const;

export type Tool = (typeof TOOLS)[number];

const isTool = (name: string): name is Tool => TOOLS.some((tool) => tool === name);

export type Command =
  { readonly name: 'help' | 'version' } | { readonly name: Tool; readonly args: readonly string[] } | Work;

const OPTIONS = {
  data: { type: 'string' },
  url: { type: 'string', multiple: true, default: [] as string[] },
  'token-file': { type: 'string', multiple: true, default: [] as string[] },
  'until-idle': { type: 'boolean', default: false },
  execute: { type: 'string', short: 'e', multiple: true, default: [] as string[] },
  format: { type: 'string', default: 'table' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
} as const;

export function parse<Options extends NonNullable<ParseArgsConfig['options']>>(
  args: readonly string[],
  options: Options,
): ReturnType<typeof parseArgs<{ options: Options; allowPositionals: true }>> {
  // SQL may start with a comment, which would look like an option.
  const joined = args.flatMap((arg, index) =>
    args[index - 1] === '-e' ? [] : arg === '-e' && index + 1 < args.length ? [`--execute=${args[index + 1]}`] : [arg],
  );
  try {
    return parseArgs({ args: joined, options, allowPositionals: true });
  } catch (error) {
    const unknown = /^Unknown option '([^']+)'/.exec(messageOf(error))?.[1];
    throw new UsageError(
      unknown
        ? `There is no option ${unknown}.${suggest(
            unknown,
            Object.keys(options).map((name) => `--${name}`),
          )}`
        : messageOf(error),
    );
  }
}

export function parseCommand(args: readonly string[]): Command {
  if (isTool(args[0]))
    return args.includes('--help') || args.includes('-h') ? { name: 'help' } : { name: args[0], args: args.slice(1) };
  const { values, positionals } = parse(args, OPTIONS);
  const [name, ...files] = positionals;
  if (values.help || name === 'help') return { name: 'help' };
  if (values.version) return { name: 'version' };
  if (isTool(name)) return { name, args: args.toSpliced(args.indexOf(name), 1) };
  if (name !== 'run' && name !== 'sql')
    throw new UsageError(
      name ? `There is no command ${name}.${suggest(name, ['run', 'sql', ...TOOLS])}` : 'A command is needed.',
    );
  const format = FORMATS.find((each) => each === values.format);
  if (!format) throw new UsageError(`There is no format ${values.format}.${suggest(values.format, FORMATS)}`);
  if (name === 'run' && (files.length === 0 || values.execute.length > 0))
    throw new UsageError('run takes one or more script files.');
  if (name === 'sql' && files.length + Math.min(values.execute.length, 1) > 1)
    throw new UsageError('sql takes one file, or -e.');
  if (values.url.length > 0 && (name === 'run' || values.data !== undefined))
    throw new UsageError('--url is for sql, and takes the place of --data.');
  return {
    name,
    files,
    texts: values.execute,
    dataDirectory: resolve(values.data ?? '.penstock'),
    urls: values.url.flatMap((list) => list.split(',').map((url) => url.trim())),
    tokenFiles: values['token-file'],
    untilIdle: values['until-idle'],
    format,
  };
}
