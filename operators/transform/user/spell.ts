import { type ColumnType, isNested } from '../../../src/core/column-type.ts';
import type { Path } from '../../../src/core/field.ts';
import { MAX_NESTING } from '../../../src/core/format.ts';
import { matchName } from '../../../src/core/names.ts';
import { wellFormed } from '../../extract/json/project.ts';

// JavaScript's values as text, for the strict conversion to read. What has no exact spelling throws.

const BACKSLASH = 0x5c;

export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return 'an array';
  return typeof value === 'object' ? `an instance of ${value.constructor?.name}` : `a ${typeof value}`;
}

/** Whether its own properties are all that it holds, which is not so of a Promise, a Set or an array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** A Date, and the decimals and times of other libraries, say how they are written. */
function plain(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
  if (value instanceof Date) return value.toISOString();
  return 'toJSON' in value && typeof value.toJSON === 'function' ? value.toJSON() : value;
}

function entriesOf(value: unknown): [unknown, unknown][] {
  if (value instanceof Map) return [...value];
  if (isRecord(value)) return Object.entries(value);
  throw new Error(`${kindOf(value)} cannot be loaded as an object`);
}

function member(value: unknown, name: string): unknown {
  if (value instanceof Map) return value.get(name);
  if (!isRecord(value)) return undefined;
  const keys = Object.keys(value);
  const [index] = matchName(keys, name);
  return index === undefined ? fromGetter(value, name) : value[keys[index]];
}

/** A class's getters are not among the keys of its instances. */
export function fromGetter(instance: object, name: string): unknown {
  for (
    let kind = Object.getPrototypeOf(instance);
    kind && kind !== Object.prototype;
    kind = Object.getPrototypeOf(kind)
  ) {
    const getters = Object.entries(Object.getOwnPropertyDescriptors(kind)).flatMap(([key, { get }]) =>
      get ? [key] : [],
    );
    const [index] = matchName(getters, name);
    if (index !== undefined) return Reflect.get(instance, getters[index]);
  }
  return undefined;
}

export function follow(value: unknown, [step, ...rest]: Path): unknown {
  if (step === undefined || value === undefined) return value;
  if (step.kind === 'name') return follow(member(value, step.name), rest);
  if (value === null || (step.kind === 'index' && !Array.isArray(value))) return undefined;
  if (!Array.isArray(value)) throw new Error(`${kindOf(value)} is not an array`);
  return step.kind === 'index' ? follow(value[step.index - 1], rest) : value.map((item) => follow(item, rest));
}

/** The text of a value for a field of this type. For a nested type that is JSON whose leaves are all strings. */
export function spell(given: unknown, type: ColumnType): string {
  const value = plain(given);
  if (isNested(type)) return nested(value, type);
  if (typeof value === 'string') return wellFormed(value);
  if (typeof value === 'number' && type.kind !== 'json') {
    if ((type.kind === 'integer' || type.kind === 'decimal') && Math.abs(value) > Number.MAX_SAFE_INTEGER)
      throw new Error(`the number ${value} is too large to be exact. Give a bigint or a string`);
    return Object.is(value, -0) && type.kind === 'float' ? '-0' : String(value);
  }
  return json(value, 0);
}

function nested(given: unknown, type: ColumnType): string {
  const value = plain(given);
  if (value === null || value === undefined) return 'null';
  if (type.kind === 'list') {
    if (!Array.isArray(value)) throw new Error(`${kindOf(value)} is not an array`);
    return `[${Array.from(value, (item) => nested(item, type.element))}]`;
  }
  if (type.kind === 'map')
    return `{${entriesOf(value).map(([key, item]) => `${JSON.stringify(spell(key, type.key))}:${nested(item, type.value)}`)}}`;
  if (type.kind !== 'struct') return JSON.stringify(type.kind === 'blob' ? escaped(value) : spell(value, type));
  const names = type.fields.map(({ name }) => name);
  const stray = entriesOf(value).find(([key]) => matchName(names, String(key)).length === 0);
  if (stray) throw new Error(`${type.sql} has no field ${stray[0]}`);
  return `{${type.fields.map(({ name, type }) => `${JSON.stringify(name)}:${nested(member(value, name), type)}`)}}`;
}

export function bytesFor(value: unknown): Uint8Array {
  if (value instanceof Uint8Array) return value;
  if (typeof value === 'string') return Buffer.from(wellFormed(value));
  throw new Error(`${kindOf(value)} cannot be loaded as a BLOB`);
}

/** A BLOB as SQL spells it. */
function escaped(value: unknown): string {
  return Array.from(bytesFor(value), (byte) =>
    byte >= 0x20 && byte < 0x7f && byte !== BACKSLASH
      ? String.fromCharCode(byte)
      : `\\x${byte.toString(16).padStart(2, '0')}`,
  ).join('');
}

/** `JSON.stringify` would refuse a bigint, and give null for NaN and `{}` for a Map. */
function json(given: unknown, depth: number): string {
  const value = plain(given);
  if (depth > MAX_NESTING) throw new Error(`the value is more than ${MAX_NESTING} levels deep, or holds itself`);
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'string') return JSON.stringify(wellFormed(value));
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`JSON has no ${value}`);
  if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean') return String(value);
  if (Array.isArray(value)) return `[${Array.from(value, (item) => json(item, depth + 1))}]`;
  if (!isRecord(value) && !(value instanceof Map)) throw new Error(`${kindOf(value)} cannot be loaded here`);
  const members = entriesOf(value).filter(([, item]) => item !== undefined);
  return `{${members.map(([key, item]) => `${json(String(key), depth)}:${json(item, depth + 1)}`)}}`;
}
