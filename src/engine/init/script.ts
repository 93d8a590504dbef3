import { selectorText } from '../../core/field.ts';
import type { Json } from '../../core/json.ts';
import { foldName } from '../../core/names.ts';
import { quoteName, quoteText, writeName } from '../../core/sql-text.ts';
import { optionLabel } from '../../plan/option-names.ts';
import { maskSecrets } from '../../sql/secrets.ts';
import type { Column } from './columns.ts';
import type { Choice } from './location.ts';

export interface Draft {
  readonly name: string;
  readonly source: Choice;
  readonly format: Choice;
  readonly columns: readonly Column[];
}

const ON_EXACT_NUMBERS = '-- EXACT_NUMBERS rejects a number that its column would alter, such as 007 in a BIGINT.';
const ESCAPES: Readonly<Record<string, string>> = { '\t': '\\t', '\n': '\\n', '\r': '\\r', '\\': '\\\\', "'": "''" };

function literal(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value !== 'string') return String(value).toUpperCase();
  if (!/\p{Cc}/u.test(value)) return quoteText(value);
  const escaped = (character: string): string =>
    ESCAPES[character] ?? `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `e'${value.replace(/[\p{Cc}\\']/gu, escaped)}'`;
}

/** The options that hold a secret. Each is read from the environment variable of its own name. */
export function secretsOf({ options }: Choice): string[] {
  const isSecret = (text: string): boolean => maskSecrets(text) !== text;
  return Object.entries(options).flatMap(([name, value]) =>
    [value].flat().some((item) => isSecret(`${name} ${literal(item)}`)) ? [name.toUpperCase()] : [],
  );
}

function optionLines(choice: Choice): string[] {
  const secrets = secretsOf(choice);
  return Object.entries(choice.options).map(([name, value]) => {
    const shown = secrets.includes(name.toUpperCase()) ? `\${${name.toUpperCase()}}` : value;
    return `    ${optionLabel(name)}${value === true ? '' : ` ${literal(shown)}`}`;
  });
}

/** `keywords` are the warehouse's, in lower case. */
export function scriptOf({ name, source, format, columns }: Draft, keywords: ReadonlySet<string>): string {
  const written = (each: string): string => (keywords.has(each.toLowerCase()) ? quoteName(each) : writeName(each));
  const width = Math.max(...columns.map((column) => written(column.name).length));
  const unlike = columns.filter(({ name, field }) => field.kind !== 'name' || foldName(field.name) !== foldName(name));
  const items = [
    ...(unlike.length < columns.length ? ['*'] : []),
    ...unlike.map((column) => `${selectorText([column.field])} AS ${written(column.name)}`),
  ];
  return [
    '-- These columns come from a sample. Check their names and types, and add any key.',
    `CREATE TABLE ${written(name)} (`,
    columns.map((column) => `  ${written(column.name).padEnd(width)} ${column.type}`).join(',\n'),
    ');',
    '',
    ...(format.options.exact_numbers ? [ON_EXACT_NUMBERS] : []),
    `CREATE PIPELINE ${written(name)}`,
    `  SOURCE ${source.name.toUpperCase()}`,
    ...optionLines(source),
    `  EXTRACT FORMAT ${format.name}`,
    ...optionLines(format),
    `INTO ${written(name)}`,
    `SELECT${items.length > 1 ? '\n  ' : ' '}${items.join(',\n  ')};`,
    '',
    `START PIPELINE ${written(name)};`,
    '',
  ].join('\n');
}
