import { type ColumnType, isNested, readsNumbers } from '../../../src/core/column-type.ts';
import type { Path } from '../../../src/core/field.ts';
import { LOWER_N, OPEN_BRACE, OPEN_BRACKET, QUOTE } from '../columns/bytes.ts';
import { type Child, elementsOf, findMember, membersOf, Unreadable } from './children.ts';
import type { Syntax } from './syntax.ts';

const LONE_SURROGATE = /\p{Surrogate}/u;

export function wellFormed(text: string): string {
  if (LONE_SURROGATE.test(text)) throw new Unreadable('a string has half of a surrogate pair, which is no character');
  return text;
}

/**
 * Follows `path` from a value, and gives JSON in the shape of `type` whose leaves are all strings.
 * DuckDB would pass a JSON number through a double; a string keeps its digits, with `point` as its decimal mark.
 */
export function project(syntax: Syntax, value: Child | undefined, path: Path, type: ColumnType, point: string): string {
  const { input } = syntax;
  const first = value && input.bytes[value.start];
  if (!value || first === LOWER_N) return 'null';
  const [step, ...rest] = path;
  if (step?.kind === 'name') {
    return project(
      syntax,
      first === OPEN_BRACE ? findMember(membersOf(syntax, value.start), step.name) : undefined,
      rest,
      type,
      point,
    );
  }
  if (step?.kind === 'index') {
    return project(
      syntax,
      first === OPEN_BRACKET ? elementsOf(syntax, value.start)[step.index - 1] : undefined,
      rest,
      type,
      point,
    );
  }
  if (!isNested(type)) {
    const isString = first === QUOTE && type.kind !== 'json';
    const text = isString ? wellFormed(syntax.decode(value.start, value.end)) : input.text(value.start, value.end);
    return JSON.stringify(!isString && readsNumbers(type) ? text.replace('.', point) : text);
  }
  const wantsArray = type.kind === 'list';
  if (first !== (wantsArray ? OPEN_BRACKET : OPEN_BRACE)) {
    const shown = input.text(value.start, Math.min(value.end, value.start + 80));
    throw new Unreadable(`${shown} is not ${wantsArray ? 'an array' : 'an object'}`);
  }
  if (type.kind === 'list') {
    return `[${elementsOf(syntax, value.start).map((element) => project(syntax, element, rest, type.element, point))}]`;
  }
  const members = membersOf(syntax, value.start);
  const entries =
    type.kind === 'struct'
      ? type.fields.map(
          ({ name, type }) => [name, project(syntax, findMember(members, name), [], type, point)] as const,
        )
      : new Map(members.map((member) => [wellFormed(member.key), project(syntax, member, [], type.value, point)]));
  return `{${Array.from(entries, ([key, text]) => `${JSON.stringify(key)}:${text}`)}}`;
}
