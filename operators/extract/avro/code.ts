import { arenaBytes } from '../columns/arena.ts';
import { type BoundStep, generate, type Reader, type Step } from '../columns/generate.ts';
import { UNREAD } from '../columns/states.ts';
import type { Cursor } from './cursor.ts';
import { readLong, words } from './long.ts';
import { isVarint, type Schema } from './schema.ts';
import { endOfBytes } from './stores.ts';

/** Fills a row and gives its value's end, or `UNREAD` for a value that the general reader must explain. */
export type QuickReader = Reader;

/** Gives the name by which generated code knows a value. */
export type Bind = (value: unknown) => string;

export const GIVE_UP = `return ${UNREAD};`;

const OWN_NAME = /\bown\d+/g;

/** Generates a function of the steps that `build` gives, which can use what is `known` by name. */
export function readerOf(
  build: (bind: Bind) => Step[],
  known: { readonly cursor: Cursor; readonly [name: string]: unknown },
): QuickReader {
  const bindings: Record<string, unknown> = { ...known, arenaBytes, readLong, words, endOfBytes };
  const names = new Map<unknown, string>();
  const steps = build((value) => {
    const name = names.get(value) ?? `${typeof value === 'function' ? 'shared' : 'own'}${names.size}`;
    names.set(value, name);
    bindings[name] = value;
    return name;
  });
  return generate(
    steps.map((step) => withOwnNames(step, bindings)),
    bindings,
  );
}

/** Numbers a step's values afresh, so that the steps for columns of one kind have the same text, and can share code. */
function withOwnNames(step: Step, bindings: Record<string, unknown>): BoundStep {
  const used = [...new Set(step.join().match(OWN_NAME))];
  return {
    lines: step.map((line) => line.replace(OWN_NAME, (name) => `value${used.indexOf(name)}`)),
    values: Object.fromEntries(used.map((name, index) => [`value${index}`, bindings[name] as number | object])),
  };
}

/** Statements that check a scalar and find its `end`, with its bytes starting at `word`. */
export function extentOf(schema: Schema): Step | undefined {
  const varint = 'end = readLong(bytes, at);';
  const check = (isWrong: string): string => `if (end > cursor.end || ${isWrong}) ${GIVE_UP}`;
  if (schema.size !== undefined) return [`word = at; end = at + ${schema.size};`, check('false')];
  if (isVarint(schema)) return [varint, check('end < 0')];
  switch (schema.kind) {
    case 'boolean':
      return ['end = at + 1;', check('bytes[at] > 1')];
    case 'enum':
      return [varint, check(`end < 0 || words[1] !== 0 || words[0] >>> 0 >= ${schema.symbols.length}`)];
    case 'array':
    case 'map':
    case 'union':
    case 'record':
      return undefined;
    default:
      return ['word = readLong(bytes, at); end = endOfBytes(word, cursor.end);', `if (end < 0) ${GIVE_UP}`];
  }
}
