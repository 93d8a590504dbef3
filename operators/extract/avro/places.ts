import { isUtf8 } from 'node:buffer';
import { foldName } from '../../../src/core/names.ts';
import { findMember, Unreadable } from '../json/children.ts';
import type { Cursor } from './cursor.ts';
import type { Member, Schema } from './schema.ts';
import { skip } from './skip.ts';
import { BAD_STRING } from './text-writer.ts';

// Each function that takes a cursor moves it over the whole value, whatever its kind.

/** Where a member or an element starts. */
export interface Place {
  readonly schema: Schema;
  readonly start: number;
}

/** Gives the index of the key that a name selects, by JSON's rule, or -1. */
type FindKey = (name: string) => number;

function finderOf(keys: readonly string[]): FindKey {
  const alike = new Map<string, { key: string; start: number; end: number }[]>();
  keys.forEach((key, index) => {
    const folded = foldName(key);
    const group = alike.get(folded) ?? [];
    group.push({ key, start: index, end: index });
    alike.set(folded, group);
  });
  return (name) => findMember(alike.get(foldName(name)) ?? [], name)?.start ?? -1;
}

const finders = new WeakMap<readonly Member[], { find: FindKey; found: Map<string, number> }>();

/** The index of the member that a name selects, or -1. An ambiguous name throws `Unreadable`. */
export function indexOfMember(members: readonly Member[], name: string): number {
  let finder = finders.get(members);
  if (!finder) {
    finder = { find: finderOf(members.map((member) => member.name)), found: new Map() };
    finders.set(members, finder);
  }
  if (!finder.found.has(name)) finder.found.set(name, finder.find(name));
  return finder.found.get(name) as number;
}

function pass(schema: Schema, cursor: Cursor): Place {
  const start = cursor.at;
  skip(schema, cursor);
  return { schema, start };
}

/** The members of a record or the entries of a map. Of equal keys the last counts. */
export function entriesOf(schema: Schema, cursor: Cursor): Map<string, Place> {
  const entries = new Map<string, Place>();
  if (schema.kind === 'record')
    for (const member of schema.members) entries.set(member.name, pass(member.schema, cursor));
  else if (schema.kind !== 'map') skip(schema, cursor);
  else cursor.eachItem(false, () => entries.set(readKey(cursor), pass(schema.items, cursor)));
  return entries;
}

function readKey(cursor: Cursor): string {
  const start = cursor.pass();
  const key = cursor.bytes.toString('utf8', start, cursor.at);
  if (key.includes('\ufffd') && !isUtf8(cursor.bytes.subarray(start, cursor.at))) throw new Unreadable(BAD_STRING);
  return key;
}

/** Gives what finds a member of a record, or an entry of a map, by name. */
export function membersOf(schema: Schema, cursor: Cursor): (name: string) => Place | undefined {
  if (schema.kind === 'record') {
    const places = schema.members.map((member) => pass(member.schema, cursor));
    return (name) => places[indexOfMember(schema.members, name)];
  }
  const entries = entriesOf(schema, cursor);
  let keys: string[] | undefined;
  let find: FindKey | undefined;
  return (name) => {
    if (entries.has(name)) return entries.get(name);
    keys ??= [...entries.keys()];
    find ??= finderOf(keys);
    return entries.get(keys[find(name)]);
  };
}

/** The elements of an array that have these indexes, from 1. */
export function elementsOf(schema: Schema, cursor: Cursor, isWanted: (index: number) => boolean): Map<number, Place> {
  const elements = new Map<number, Place>();
  if (schema.kind !== 'array') skip(schema, cursor);
  else
    cursor.eachItem(schema.items.size === 0, (index) => {
      const place = pass(schema.items, cursor);
      if (isWanted(index + 1)) elements.set(index + 1, place);
    });
  return elements;
}
