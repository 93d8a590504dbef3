import { StatementError } from '../../core/errors.ts';
import { AtName, Text } from '../tokens.ts';
import type { Cursor } from './cursor.ts';
import type { Origin, Settings } from './statement.ts';
import { stringOf } from './strings.ts';

const LOCATING = ['connection', 'file_format', 'pattern', 'files'];

/** `@stage/path`, or a URL, whose root is what comes up to its last slash. */
export function originOf(text: string, at: Origin['at'], settings: Settings): Origin {
  const [, stage, path = ''] = /^@([^/]*)\/*(.*)$/s.exec(text) ?? [];
  if (stage !== undefined) return { at, root: { stage }, path, settings };
  const url = /^s3:\/\/[^/]*$/i.test(text) ? `${text}/` : text;
  const cut = url.lastIndexOf('/') + 1;
  return { at, root: { url: url.slice(0, cut) }, path: url.slice(cut), settings };
}

/** A stage or a URL, with any options in parentheses after it. */
export function readOrigin(cursor: Cursor): Origin {
  const { at } = cursor;
  const text = cursor.is(AtName)
    ? cursor.tokens[cursor.index++].image
    : stringOf(cursor.consume(Text, 'a stage such as @name, or a URL in single quotes'));
  if (!cursor.take('(')) return originOf(text, at, {});
  const settings = cursor.settings();
  cursor.expect(')');
  return originOf(text, at, settings);
}

/** Gives an origin those of a statement's settings that choose and read files. The others are given back. */
export function withSettings(origin: Origin, settings: Settings): [Origin, Settings] {
  const entries = Object.entries(settings);
  const own = entries.filter(([name]) => LOCATING.includes(name));
  const repeated = own.find(([name]) => name in origin.settings);
  if (repeated) throw new StatementError(`${repeated[0].toUpperCase()} is given twice.`, origin.at);
  return [
    { ...origin, settings: { ...origin.settings, ...Object.fromEntries(own) } },
    Object.fromEntries(entries.filter((entry) => !own.includes(entry))),
  ];
}
