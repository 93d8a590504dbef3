import { isNumeric } from '../../../src/core/column-type.ts';
import { LINE_FEED, OPEN_BRACE, QUOTE } from '../columns/bytes.ts';
import { generate } from '../columns/generate.ts';
import type { Input } from '../columns/input.ts';
import { TypedColumn } from '../columns/typed-column.ts';
import { findMember, membersOf } from './children.ts';
import type { Selection } from './selection.ts';
import { isWholeNumber, plainTextEnd, type Syntax } from './syntax.ts';
import type { ValueReader } from './value-reader.ts';

/**
 * Reads a record whose keys and spacing are those of one example, by comparing the text between
 * its values a word at a time. Gives the record's end, or a negative number for any other record.
 */
export type ShapeReader = (input: Input, at: number, row: number) => number;

export interface Shape {
  /** Equal for examples that give the same reader. */
  readonly signature: string;
  compile(): ShapeReader;
}

const MOST_STEPS = 4000;

/** The shape of the readable object at `start`. */
export function shapeOf(syntax: Syntax, values: ValueReader, root: Selection, start: number): Shape | undefined {
  const { bytes, view } = syntax.input;
  const lines: string[] = [];
  const bindings: Record<string, unknown> = { syntax, values, plainTextEnd, isWholeNumber };
  const names = new Map<unknown, string>();
  let matchedTo = start;

  const bind = (value: unknown): string => {
    const name = names.get(value) ?? `bound${names.size}`;
    names.set(value, name);
    bindings[name] = value;
    return name;
  };

  const matchUpTo = (end: number): void => {
    const tests: string[] = [];
    const length = end - matchedTo;
    for (let offset = 0; offset < length; offset += length < 4 ? 1 : 4) {
      // The last word overlaps the one before it rather than reading past the text.
      const word = Math.min(offset, length - 4);
      tests.push(
        length < 4
          ? `bytes[at + ${offset}] !== ${bytes[matchedTo + offset]}`
          : `view.getInt32(at + ${word}, true) !== ${view.getInt32(matchedTo + word, true)}`,
      );
    }
    const lineFeeds = bytes.subarray(matchedTo, end).filter((byte) => byte === LINE_FEED).length;
    lines.push(
      `if (${tests.join(' || ')}) return -1;`,
      `at += ${length};`,
      lineFeeds > 0 ? `syntax.lines += ${lineFeeds};` : '',
    );
  };

  const readValue = (node: Selection, at: number, depth: number): void => {
    const general = `values.read(${bind(node)}, at, ${depth}, row)`;
    const [{ column, field, projection } = { column: undefined, field: undefined, projection: undefined }] =
      node.leaves;
    const isString = bytes[at] === QUOTE;
    if (!column || node.columns.length > 1 || projection || field.decimalComma || field.type.kind === 'json') {
      lines.push(`at = ${general};`);
    } else if (!isString && column instanceof TypedColumn && isNumeric(field.type)) {
      lines.push(
        `end = ${bind(column)}.read(bytes, at, row);`,
        `at = isWholeNumber(bytes, at, end) ? end : ${general};`,
      );
    } else if (isString && column instanceof TypedColumn) {
      lines.push(
        `end = bytes[at] === ${QUOTE} ? ${bind(column)}.read(bytes, at + 1, row) : -1;`,
        `at = end >= 0 && bytes[end] === ${QUOTE} ? end + 1 : ${general};`,
      );
    } else if (isString) {
      lines.push(
        `end = bytes[at] === ${QUOTE} ? plainTextEnd(view, at + 1) : at;`,
        `if (bytes[end] === ${QUOTE}) { ${bind(column)}.store(input, at + 1, end, row); at = end + 1; } else at = ${general};`,
      );
    } else {
      lines.push(`at = ${general};`);
    }
  };

  /** Says whether each key serves one selector at most. */
  const walk = (node: Selection, objectStart: number, depth: number): boolean => {
    const members = membersOf(syntax, objectStart);
    if (members.length > MOST_STEPS) return false;
    const chosen = node.named.map((child) => findMember(members, child.name));
    const missing = [...node.named.filter((_, index) => !chosen[index]), ...node.indexed.values()];
    lines.push(...missing.flatMap(({ columns }) => columns.map((column) => `${bind(column)}.setNull(row);`)));
    return members.every((member) => {
      const child = node.named[chosen.indexOf(member)] as Selection | undefined;
      if (chosen.indexOf(member) !== chosen.lastIndexOf(member)) return false;
      if (child?.leaves.length === 0 && bytes[member.start] === OPEN_BRACE) return walk(child, member.start, depth + 1);
      matchUpTo(member.start);
      if (child) readValue(child, member.start, depth);
      else lines.push(`at = syntax.skipValue(at, ${depth});`);
      lines.push('if (at < 0) return at;');
      matchedTo = member.end;
      return true;
    });
  };

  if (bytes[start] !== OPEN_BRACE || root.leaves.length > 0 || !walk(root, start, 1)) return undefined;
  matchUpTo(syntax.skipValue(start, 0));
  lines.push('return at;');
  if (lines.length > MOST_STEPS) return undefined;
  return { signature: lines.join('\n'), compile: () => generate(lines, bindings) };
}
