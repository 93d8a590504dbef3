import { PenstockError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { suggest } from '../../core/names.ts';
import type { Settings } from './statement.ts';
import { writeString } from './strings.ts';

const isGroup = (value: Json): boolean => typeof value === 'object' && !Array.isArray(value);

const KINDS = {
  text: ['a string in single quotes', (value) => typeof value === 'string'],
  count: ['a whole number', (value) => Number.isSafeInteger(value)],
  flag: ['TRUE or FALSE', (value) => typeof value === 'boolean'],
  list: ["a list such as ('a', 'b')", (value) => Array.isArray(value)],
  group: ['options in parentheses', isGroup],
  'group or name': ['options in parentheses, or a name', (value) => isGroup(value) || typeof value === 'string'],
} as const satisfies Record<string, readonly [expected: string, (value: Json) => boolean]>;

/** The options that are known, each with its kind, or with the values that are implemented. */
export type Rules = Readonly<Record<string, keyof typeof KINDS | readonly (string | number | boolean)[]>>;

interface Values {
  text: string;
  count: number;
  flag: boolean;
  list: readonly string[];
  group: Settings;
  'group or name': Settings | string;
}

export type Checked<Known extends Rules> = {
  readonly [Name in keyof Known]?: Known[Name] extends keyof Values ? Values[Known[Name]] : Known[Name][number];
};

/** Refuses what the rules do not have, and gives each choice as they spell it. No message quotes a value. */
export function checked<const Known extends Rules>(subject: string, settings: Settings, rules: Known): Checked<Known> {
  const entries = Object.entries(settings).map(([name, value]): [string, Json] => {
    const label = name.toUpperCase();
    if (!Object.hasOwn(rules, name)) {
      const known = Object.keys(rules).map((each) => each.toUpperCase());
      throw new PenstockError(`${subject} has no option ${label}.${suggest(label, known)}`);
    }
    const rule: Rules[string] = rules[name];
    if (typeof rule === 'string') {
      const [expected, isMet] = KINDS[rule];
      if (value !== undefined && isMet(value)) return [name, value];
      throw new PenstockError(`${label} takes ${expected}.`);
    }
    const choice = rule.find((each) => String(each).toUpperCase() === String(value).toUpperCase());
    if (choice !== undefined) return [name, choice];
    const choices = rule.join(' or ').toUpperCase();
    throw new PenstockError(choices ? `${label} is supported only as ${choices}.` : `${label} is not supported.`);
  });
  return Object.fromEntries(entries) as Checked<Known>;
}

/** The text that reads as these settings. */
export function writeSettings(settings: Readonly<Record<string, Json | undefined>>): string {
  const write = (value: Json): string => {
    if (typeof value === 'string') return writeString(value);
    if (Array.isArray(value)) return `(${value.map(write).join(', ')})`;
    return isGroup(value) ? `(${writeSettings(value as Settings)})` : String(value).toUpperCase();
  };
  return Object.entries(settings)
    .flatMap(([name, value]) => (value === undefined ? [] : [`${name.toUpperCase()} = ${write(value)}`]))
    .join(' ');
}
