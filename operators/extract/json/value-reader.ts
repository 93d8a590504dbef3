import { leftBy, selectorText } from '../../../src/core/field.ts';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  LOWER_F,
  LOWER_N,
  LOWER_T,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../columns/bytes.ts';
import { Input } from '../columns/input.ts';
import { NestedColumn } from '../columns/nested-column.ts';
import { Output } from '../columns/output.ts';
import { storeObject } from '../columns/store-object.ts';
import { findMember, membersOf, Unreadable } from './children.ts';
import { compact } from './compact.ts';
import { NestedReader } from './nested-reader.ts';
import { Projector } from './project.ts';
import type { Selection, TextLeaf } from './selection.ts';
import { BROKEN, type Syntax } from './syntax.ts';
import { writeUnescaped } from './unescape.ts';

const ONE = new Input().loadText('1');
const ZERO = new Input().loadText('0');

/** Reads the selected parts of any JSON value into their columns. */
export class ValueReader {
  /** Why the record just read is not usable, where it is good JSON. */
  refusal: string | undefined;
  private readonly syntax: Syntax;
  private readonly asStrings: boolean;
  private readonly decoded = new Input();
  private readonly output = new Output();
  private readonly projector: Projector;
  private readonly nested = new Map<TextLeaf, NestedReader>();
  private visits = 0;

  constructor(syntax: Syntax, asStrings = false) {
    this.syntax = syntax;
    this.asStrings = asStrings;
    this.projector = new Projector(syntax, this.output);
  }

  /** Writes every column of `node`, and gives the value's end or `BROKEN`. */
  read(node: Selection, at: number, depth: number, row: number): number {
    const first = this.syntax.input.bytes[at];
    let end: number;
    if (first === OPEN_BRACE && node.named.length > 0) end = this.readObject(node, at, depth, row);
    else {
      if (node.hasChildren) node.setNull(row);
      end =
        first === OPEN_BRACKET && node.indexed.size > 0
          ? this.readArray(node, at, depth, row)
          : this.syntax.skipValue(at, depth);
    }
    if (end < 0) return end;
    const { hasEscape } = this.syntax;
    const { presences, leaves } = node;
    for (let index = 0; index < presences.length; index++) presences[index].setPresent(row);
    for (let index = 0; index < leaves.length; index++) this.store(leaves[index], at, end, hasEscape, row);
    return end;
  }

  /** Writes the root's rescues, from a record that has been read. */
  rescue({ rescues }: Selection, at: number, row: number): void {
    const { syntax, decoded } = this;
    const { input } = syntax;
    this.aside(() => {
      const members = input.bytes[at] === OPEN_BRACE ? membersOf(syntax, at) : [];
      for (const { column, except } of rescues) {
        const kept = leftBy(except, members, ({ key }) => key)
          .filter(({ start }) => input.bytes[start] !== LOWER_N)
          .map(({ key, start, end }) => `${JSON.stringify(key)}:${input.text(start, end)}`);
        storeObject(column, kept, decoded, row);
      }
    });
  }

  private store(leaf: TextLeaf, start: number, end: number, hasEscape: boolean, row: number): void {
    const { input } = this.syntax;
    const { column, projection } = leaf;
    const first = input.bytes[start];
    const isString = first === QUOTE && (!leaf.isJson || this.asStrings);
    if (first === LOWER_N) column.setNull(row);
    else if (this.asStrings && !isString && !projection) this.storeAsString(leaf, start, end, row);
    else if (projection || (isString && hasEscape) || (leaf.decimalComma && !isString))
      this.storeRewritten(leaf, start, end, row);
    else if (!isString) column.store(input, start, end, row);
    else if (end - start === 2 && leaf.isTyped) column.setNull(row);
    else column.store(input, start + 1, end - 1, row);
  }

  private storeAsString({ column, isJson }: TextLeaf, start: number, end: number, row: number): void {
    const { input } = this.syntax;
    const first = input.bytes[start];
    if (first === LOWER_T || first === LOWER_F) column.store(first === LOWER_T ? ONE : ZERO, 0, 1, row);
    else if (!isJson) column.store(input, start, end, row);
    else column.store(compact(input, start, end, this.decoded), 0, this.decoded.length, row);
  }

  private storeRewritten(leaf: TextLeaf, start: number, end: number, row: number): void {
    const { column, field, projection } = leaf;
    const { syntax, output, projector } = this;
    const { input, lines } = syntax;
    projector.decimalComma = leaf.decimalComma;
    try {
      if (column instanceof NestedColumn && this.nestedReaderOf(leaf, column).read(start, row)) return;
      output.clear();
      if (projection) projector.write({ start, end }, projection.path, 0, projection.type);
      else if (input.bytes[start] === QUOTE) writeUnescaped(input, start, end, output);
      else {
        output.copy(input.bytes, start, end);
        output.useDecimalComma(0);
      }
      column.store(output.seal(output.length), 0, output.length, row);
    } catch (error) {
      this.refuse(error, `${selectorText(field.path)}: `);
    } finally {
      syntax.lines = lines;
    }
  }

  private nestedReaderOf(leaf: TextLeaf, column: NestedColumn): NestedReader {
    const { nested } = this;
    if (!nested.has(leaf)) nested.set(leaf, new NestedReader(leaf, column, this.syntax, this.output));
    return nested.get(leaf) as NestedReader;
  }

  private readObject(node: Selection, start: number, depth: number, row: number): number {
    const { syntax } = this;
    const { bytes } = syntax.input;
    const visit = ++this.visits;
    let hasSimilar = false;
    let at = syntax.open(start, depth);
    while (at >= 0 && bytes[at] !== CLOSE_BRACE) {
      const meaning = node.keyAt(syntax, at);
      if (!meaning) return BROKEN;
      const valueAt = syntax.skipColon(at + meaning.length);
      if (valueAt < 0) return valueAt;
      for (let index = 0; index < meaning.similar.length; index++) {
        const child = meaning.similar[index];
        const isContested = child.similarVisit === visit && child.similarKey !== meaning;
        child.similarKey = isContested ? undefined : meaning;
        child.similarVisit = visit;
        child.similarAt = valueAt;
        hasSimilar = true;
      }
      if (meaning.exact) meaning.exact.exactVisit = visit;
      const valueEnd = meaning.exact
        ? this.read(meaning.exact, valueAt, depth + 1, row)
        : syntax.skipValue(valueAt, depth + 1);
      at = syntax.advance(valueEnd, CLOSE_BRACE);
    }
    if (at < 0) return at;
    const { named, indexed } = node;
    for (let index = 0; index < named.length; index++) if (named[index].exactVisit !== visit) named[index].setNull(row);
    if (indexed.size > 0) for (const child of indexed.values()) child.setNull(row);
    if (hasSimilar) this.readSimilar(node, start, visit, depth, row);
    return at + 1;
  }

  /** A key that differs by case counts only once the object has turned out to have no exact one. */
  private readSimilar(node: Selection, start: number, visit: number, depth: number, row: number): void {
    for (const child of node.named) {
      if (child.similarVisit !== visit) continue;
      if (child.exactVisit === visit) {
        if (child.similarKey) node.passOver(child.similarKey.key);
        continue;
      }
      this.aside(() => {
        const at = child.similarKey ? child.similarAt : findMember(membersOf(this.syntax, start), child.name)?.start;
        if (at !== undefined) this.read(child, at, depth + 1, row);
      });
    }
  }

  private readArray(node: Selection, start: number, depth: number, row: number): number {
    const { syntax } = this;
    let at = syntax.open(start, depth);
    for (let index = 1; at >= 0 && syntax.input.bytes[at] !== CLOSE_BRACKET; index++) {
      const child = node.indexed.get(index);
      at = syntax.advance(
        child ? this.read(child, at, depth + 1, row) : syntax.skipValue(at, depth + 1),
        CLOSE_BRACKET,
      );
    }
    return at < 0 ? at : at + 1;
  }

  /** Goes over checked text again, without counting its lines twice. */
  private aside(work: () => void): void {
    const { lines } = this.syntax;
    try {
      work();
    } catch (error) {
      this.refuse(error);
    }
    this.syntax.lines = lines;
  }

  private refuse(error: unknown, subject = ''): void {
    if (!(error instanceof Unreadable)) throw error;
    this.refusal ??= subject + error.message;
  }
}
