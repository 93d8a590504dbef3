import { type ColumnType, isNested, readsNumbers, type TypeOfKind } from '../../../src/core/column-type.ts';
import type { Path } from '../../../src/core/field.ts';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  LOWER_N,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../columns/bytes.ts';
import type { Output } from '../columns/output.ts';
import { type Child, elementsOf, findMember, membersOf, Unreadable } from './children.ts';
import type { Syntax } from './syntax.ts';
import { HALF_A_PAIR, writeUnescaped } from './unescape.ts';

type Span = Pick<Child, 'start' | 'end'>;

const LONE_SURROGATE = /\p{Surrogate}/u;

export function wellFormed(text: string): string {
  if (LONE_SURROGATE.test(text)) throw new Unreadable(HALF_A_PAIR);
  return text;
}

/**
 * Writes JSON in the shape of a type, whose leaves are all strings. DuckDB would pass a JSON number through a double,
 * and a string keeps its digits.
 */
export class Projector {
  decimalComma = false;
  private readonly syntax: Syntax;
  private readonly output: Output;

  constructor(syntax: Syntax, output: Output) {
    this.syntax = syntax;
    this.output = output;
  }

  /** Writes what `path`, from its step at `depth`, finds in a value. */
  write(value: Span | undefined, path: Path, depth: number, type: ColumnType): void {
    const { syntax } = this;
    const first = value && syntax.input.bytes[value.start];
    const step = depth < path.length ? path[depth] : undefined;
    if (!value || first === LOWER_N) this.output.ascii('null');
    else if (step?.kind === 'name') {
      const member = first === OPEN_BRACE ? findMember(membersOf(syntax, value.start), step.name) : undefined;
      this.write(member, path, depth + 1, type);
    } else if (step?.kind === 'index') {
      const element = first === OPEN_BRACKET ? elementsOf(syntax, value.start)[step.index - 1] : undefined;
      this.write(element, path, depth + 1, type);
    } else if (!isNested(type)) this.writeLeaf(value, type);
    else if (first !== (type.kind === 'list' ? OPEN_BRACKET : OPEN_BRACE)) {
      const shown = syntax.input.text(value.start, Math.min(value.end, value.start + 80));
      throw new Unreadable(`${shown} is not ${type.kind === 'list' ? 'an array' : 'an object'}`);
    } else if (type.kind === 'list') this.writeList(value.start, path, depth + 1, type.element);
    else this.writeObject(value.start, type);
  }

  private writeLeaf({ start, end }: Span, type: ColumnType): void {
    const { output } = this;
    const { input } = this.syntax;
    const textStart = output.openString();
    if (input.bytes[start] === QUOTE && type.kind !== 'json') writeUnescaped(input, start, end, output);
    else {
      output.copy(input.bytes, start, end);
      if (this.decimalComma && readsNumbers(type)) output.useDecimalComma(textStart);
    }
    output.closeString(textStart);
  }

  private writeList(start: number, path: Path, depth: number, element: ColumnType): void {
    const { output } = this;
    output.byte(OPEN_BRACKET);
    const elements = elementsOf(this.syntax, start);
    for (let index = 0; index < elements.length; index++) {
      if (index > 0) output.byte(COMMA);
      this.write(elements[index], path, depth, element);
    }
    output.byte(CLOSE_BRACKET);
  }

  private writeObject(start: number, type: TypeOfKind<'struct' | 'map'>): void {
    const { output } = this;
    const members = membersOf(this.syntax, start);
    const entries =
      type.kind === 'struct'
        ? type.fields.map(({ name, type }) => [name, findMember(members, name), type] as const)
        : Array.from(
            new Map(members.map((member) => [wellFormed(member.key), member])),
            ([key, member]) => [key, member, type.value] as const,
          );
    output.byte(OPEN_BRACE);
    entries.forEach(([key, member, memberType], index) => {
      if (index > 0) output.byte(COMMA);
      output.copy(Buffer.from(JSON.stringify(key)));
      output.byte(COLON);
      this.write(member, [], 0, memberType);
    });
    output.byte(CLOSE_BRACE);
  }
}
