// Writes options.md from the schemas that the options are checked against.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { spellingOptions } from '../operators/transform/convert/options.ts';
import { charsetOptions } from '../src/core/charset.ts';
import type { OptionSchema, OptionsSchema } from '../src/core/options.ts';
import { optionLabel } from '../src/plan/option-names.ts';
import { badDataTarget, destinations, formats, sources } from '../src/registry.ts';

const KINDS = { string: 'text', integer: 'whole number', number: 'number', boolean: 'switch', array: 'list' };

function row(
  name: string,
  { type, description, default: fallback, enum: choices }: OptionSchema,
  isRequired: boolean,
): string {
  const code = (value: unknown): string => `\`${typeof value === 'string' ? `'${value}'` : JSON.stringify(value)}\``;
  const cells = [
    `\`${optionLabel(name)}\``,
    choices?.map(code).join(', ') ?? KINDS[type],
    isRequired ? 'required' : fallback === undefined ? '' : code(fallback),
    description,
  ];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
}

function section(title: string, { properties, required = [] }: OptionsSchema): string {
  const rows = Object.entries(properties).map(([name, schema]) => row(name, schema, required.includes(name)));
  return [`## ${title}`, '', '| Option | Value | Default | Meaning |', '|---|---|---|---|', ...rows, ''].join('\n');
}

export const page = [
  '# Options',
  '',
  'An option is its name and then its value. A switch with no value is true. A list is in square brackets, or is one string.',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the syntax being described
  '`${NAME}` in a value is read from the environment each time the pipeline starts, and is stored as written.',
  'This page is made from the schemas by `npm run docs`.',
  '',
  ...sources.map(({ name, options }) => section(`SOURCE ${name.toUpperCase()}`, options)),
  ...formats.map(({ names, options }) => section(`FORMAT ${names.join(', ')}`, options)),
  ...destinations.map(({ name, options }) => section(`CONNECTION TYPE = '${name}'`, options)),
  section(`BAD_DATA_TARGET ${badDataTarget.name.toUpperCase()}`, badDataTarget.options),
  section('Every format', spellingOptions),
  section('Text files', charsetOptions),
].join('\n');

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(new URL('options.md', import.meta.url), page);
