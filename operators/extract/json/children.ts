import { matchName } from '../../../src/core/names.ts';
import { CLOSE_BRACE, CLOSE_BRACKET } from '../columns/bytes.ts';
import type { Syntax } from './syntax.ts';

/** A member of an object, or an element of an array, in text that has been checked. */
export interface Child {
  readonly key: string;
  readonly start: number;
  readonly end: number;
}

export function membersOf(syntax: Syntax, objectStart: number): Child[] {
  const members: Child[] = [];
  for (let at = syntax.open(objectStart, 0); syntax.input.bytes[at] !== CLOSE_BRACE; ) {
    const keyEnd = syntax.skipKey(at);
    const start = syntax.skipColon(keyEnd);
    const end = syntax.skipValue(start, 0);
    members.push({ key: syntax.decode(at, keyEnd), start, end });
    at = syntax.advance(end, CLOSE_BRACE);
  }
  return members;
}

export function elementsOf(syntax: Syntax, arrayStart: number): Child[] {
  const elements: Child[] = [];
  for (let start = syntax.open(arrayStart, 0); syntax.input.bytes[start] !== CLOSE_BRACKET; ) {
    const end = syntax.skipValue(start, 0);
    elements.push({ key: '', start, end });
    start = syntax.advance(end, CLOSE_BRACKET);
  }
  return elements;
}

/** Why a record that is good JSON cannot be read. */
export class Unreadable extends Error {}

/** The member that a name selects. Of equal keys the last counts, as in most readers. */
export function findMember(members: readonly Child[], name: string): Child | undefined {
  const matches = matchName(
    members.map(({ key }) => key),
    name,
  ).map((index) => members[index]);
  const other = matches.find(({ key }) => key !== matches[0].key);
  if (other)
    throw new Unreadable(`the name ${name} is ambiguous: the record has "${matches[0].key}" and "${other.key}"`);
  return matches.at(-1);
}
