import { isNumeric } from '../../../src/core/column-type.ts';
import { leftBy } from '../../../src/core/field.ts';
import { LINE_FEED, LOWER_F, LOWER_N, OPEN_BRACE, QUOTE } from '../columns/bytes.ts';
import { type BoundStep, generate, type Reader } from '../columns/generate.ts';
import { type Child, findMember, membersOf } from './children.ts';
import type { Selection, TextLeaf } from './selection.ts';
import { FALSE_TAIL, NULL_WORD, plainTextEnd, type Syntax, TRUE_WORD } from './syntax.ts';
import type { ValueReader } from './value-reader.ts';

/**
 * Reads a record whose keys and spacing are those of one example, by comparing the text between
 * its values a word at a time. Gives the record's end, or a negative number for any other record.
 */
export type ShapeReader = Reader;

export interface Shape {
  /** Equal for examples that give the same reader. */
  readonly signature: string;
  /** The keys of the record that it passes over. */
  readonly unselected: readonly string[];
  compile(): ShapeReader;
}

const MOST_MEMBERS = 1000;
/** A member is two steps: the text before its value, and the value. */
const STEPS_PER_PART = 6;
/** The fast readers take 007 and -007, and JSON does not. These masks find a zero with a digit after it. */
const NO_LEADING_ZERO = '(word & 0xf0ff) !== 0x3030 && (word & 0xf0ffff) !== 0x30302d';

/** The shape of the readable object at `start`. */
export function shapeOf(syntax: Syntax, values: ValueReader, root: Selection, start: number): Shape | undefined {
  const { bytes, view } = syntax.input;
  let lines: string[] = [];
  const steps: BoundStep[] = [];
  const bindings: Record<string, unknown> = { syntax, values, plainTextEnd };
  const names = new Map<unknown, string>();
  const unselected: string[] = [];
  let matchedTo = start;

  const bind = (value: unknown): string => {
    const name = names.get(value) ?? `bound${names.size}`;
    names.set(value, name);
    bindings[name] = value;
    return name;
  };

  const endStep = (values: BoundStep['values']): void => {
    steps.push({ lines, values });
    lines = [];
  };

  const matchUpTo = (end: number): void => {
    const tests: string[] = [];
    const length = end - matchedTo;
    const expected: Record<string, number> = { length };
    for (let offset = 0; offset < length; offset += length < 4 ? 1 : 4) {
      // The last word overlaps the one before it rather than reading past the text.
      const isLast = offset + 4 >= length;
      const at = matchedTo + offset;
      expected[`text${offset}`] = length < 4 ? bytes[at] : view.getInt32(isLast ? end - 4 : at, true);
      const found =
        length < 4 ? `bytes[at + ${offset}]` : `view.getInt32(at + ${isLast ? 'length - 4' : offset}, true)`;
      tests.push(`${found} !== text${offset}`);
    }
    const lineFeeds = bytes.subarray(matchedTo, end).filter((byte) => byte === LINE_FEED).length;
    lines.push(
      `if (${tests.join(' || ')}) return -1;`,
      'at += length;',
      lineFeeds > 0 ? `syntax.lines += ${lineFeeds};` : '',
    );
    endStep(expected);
  };

  const markPresent = ({ presences }: Selection): void => {
    lines.push(...presences.map((column) => `${bind(column)}.setPresent(row);`));
  };

  /** The quick way for a value like the example's, or for null, and the general way for any other. */
  const readValue = (node: Selection, { start, end }: Child, depth: number): void => {
    const general = `at = values.read(node, at, ${depth}, row);`;
    const [leaf] = node.leaves as (TextLeaf | undefined)[];
    if (
      !leaf ||
      node.columns.length - node.presences.length > 1 ||
      leaf.projection ||
      leaf.decimalComma ||
      leaf.isJson
    ) {
      lines.push(general);
      return;
    }
    markPresent(node);
    const isNumber = isNumeric(leaf.field.type);
    const isString =
      bytes[start] === QUOTE || (bytes[start] === LOWER_N && !isNumber && leaf.field.type.kind !== 'boolean');
    if (leaf.isTyped && isString) {
      lines.push(
        `end = bytes[at] === ${QUOTE} ? column.read(bytes, at + 1, row) : -1;`,
        `if (end >= 0 && bytes[end] === ${QUOTE}) at = end + 1;`,
      );
    } else if (leaf.isTyped && isNumber) {
      // The byte that follows in the example shows that the reader has taken the whole number.
      const isWhole = `end >= 0 && bytes[end] === ${bytes[end]} && ${NO_LEADING_ZERO}`;
      lines.push(`word = view.getInt32(at, true); end = column.read(bytes, at, row);`, `if (${isWhole}) at = end;`);
    } else if (leaf.isTyped && leaf.field.type.kind === 'boolean') {
      // The column alone would take any letter case.
      const isLiteral = `word === ${TRUE_WORD} || (bytes[at] === ${LOWER_F} && view.getInt32(at + 1, true) === ${FALSE_TAIL})`;
      lines.push('word = view.getInt32(at, true);', `if (${isLiteral}) at = column.read(bytes, at, row);`);
    } else if (isString) {
      lines.push(
        `end = bytes[at] === ${QUOTE} ? plainTextEnd(view, at + 1) : at;`,
        `if (bytes[end] === ${QUOTE}) { column.store(input, at + 1, end, row); at = end + 1; }`,
      );
    } else {
      lines.push(general);
      return;
    }
    lines.push(
      `else if (view.getInt32(at, true) === ${NULL_WORD}) { column.setNull(row); at += 4; }`,
      `else ${general}`,
    );
  };

  /** Says whether each key serves one selector at most. */
  const walk = (node: Selection, objectStart: number, depth: number): boolean => {
    const members = membersOf(syntax, objectStart);
    if (members.length > MOST_MEMBERS) return false;
    markPresent(node);
    const chosen = node.named.map((child) => findMember(members, child.name));
    const missing = [...node.named.filter((_, index) => !chosen[index]), ...node.indexed.values()];
    lines.push(...missing.flatMap(({ columns }) => columns.map((column) => `${bind(column)}.setNull(row);`)));
    return members.every((member) => {
      const child = node.named[chosen.indexOf(member)] as Selection | undefined;
      if (chosen.indexOf(member) !== chosen.lastIndexOf(member)) return false;
      if (child?.leaves.length === 0 && bytes[member.start] === OPEN_BRACE) return walk(child, member.start, depth + 1);
      if (!child && node === root) unselected.push(member.key);
      matchUpTo(member.start);
      if (child) readValue(child, member, depth);
      else lines.push(`at = syntax.skipValue(at, ${depth});`);
      lines.push('if (at < 0) return at;');
      matchedTo = member.end;
      const column = child?.leaves[0]?.column;
      endStep({ ...(child && { node: child }), ...(column && { column }) });
      return true;
    });
  };

  if (bytes[start] !== OPEN_BRACE || root.leaves.length > 0 || !walk(root, start, 1)) return undefined;
  for (const { column, except } of root.rescues) {
    if (leftBy(except, membersOf(syntax, start), ({ key }) => key).length > 0) return undefined;
    lines.push(`${bind(column)}.setNull(row);`);
  }
  matchUpTo(syntax.skipValue(start, 0));
  if (steps.length > MOST_MEMBERS * 2) return undefined;
  const signature = JSON.stringify(
    steps.map(({ lines, values }) => [lines, Object.values(values).filter(Number.isInteger)]),
  );
  return { signature, unselected, compile: () => generate(steps, bindings, STEPS_PER_PART) };
}
