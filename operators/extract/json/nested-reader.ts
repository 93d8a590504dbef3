import { type ColumnType, isNested, readsNumbers, TEXT } from '../../../src/core/column-type.ts';
import type { Field, Path } from '../../../src/core/field.ts';
import { CLOSE_BRACE, CLOSE_BRACKET, LOWER_N, OPEN_BRACE, OPEN_BRACKET, QUOTE } from '../columns/bytes.ts';
import { Cell } from '../columns/cell.ts';
import { MOST_WEIGHT, type NestedColumn, type Wanted } from '../columns/nested-column.ts';
import {
  FixedLevel,
  type Level,
  type ListLevel,
  placeBytes,
  type StructLevel,
  type TextLevel,
} from '../columns/nested-vectors.ts';
import type { Output } from '../columns/output.ts';
import { UNREAD } from '../columns/states.ts';
import { type KeyMeaning, type Leaf, Selection } from './selection.ts';
import type { Syntax } from './syntax.ts';
import { writeUnescaped } from './unescape.ts';

/** Reads the checked value at `at` into one place of a level. It gives its end, or `UNREAD` to leave it to `Projector`. */
type Fill = (at: number, index: number) => number;

const NULL_BYTES = 4;

/** Reads the usual arrays and objects straight into a nested column's vectors, as `Projector` would have them. */
export class NestedReader {
  private readonly column: NestedColumn;
  private readonly field: Field;
  private readonly syntax: Syntax;
  private readonly output: Output;
  private readonly fill: Fill;
  private weight = 0;

  constructor({ field, projection }: Leaf, column: NestedColumn, syntax: Syntax, output: Output) {
    this.column = column;
    this.field = field;
    this.syntax = syntax;
    this.output = output;
    this.fill = this.fillOf(projection?.path ?? [], field.type, column.root);
  }

  /** Says whether it took the value. */
  read(at: number, row: number): boolean {
    this.weight = 0;
    if (this.fill(at, row) < 0) return false;
    this.column.setPresent(row);
    return true;
  }

  private fillOf(path: Path, type: ColumnType, level: Level): Fill {
    const { input } = this.syntax;
    const fill = this.present(path, type, level);
    return (at, index) => {
      if (input.bytes[at] !== LOWER_N) return fill(at, index);
      level.setNull(index);
      return at + NULL_BYTES;
    };
  }

  private present([step, ...rest]: Path, type: ColumnType, level: Level): Fill {
    if (step?.kind === 'name') return this.members([{ name: step.name, path: rest, type, level }]);
    if (step?.kind === 'index') return () => UNREAD;
    if (!isNested(type))
      return level instanceof FixedLevel ? this.fixed(type, level) : this.text(type, level as TextLevel);
    if (type.kind === 'map') return this.map(type.value, level as ListLevel);
    if (type.kind === 'list') {
      const list = level as ListLevel;
      return this.items(list, OPEN_BRACKET, this.fillOf(rest, type.element, list.elements), placeBytes(type.element));
    }
    const struct = level as StructLevel;
    const members = this.members(
      type.fields.map((field, index) => ({ ...field, path: [], level: struct.members[index] })),
    );
    return (at, index) => {
      struct.open(index);
      return members(at, index);
    };
  }

  private members(wanted: readonly Wanted[]): Fill {
    const { syntax } = this;
    const node = new Selection('');
    node.named.push(...wanted.map(({ name }) => new Selection(name)));
    const fills = new Map(
      wanted.map(({ path, type, level }, member) => [node.named[member], this.fillOf(path, type, level)]),
    );
    let visit = 0;
    return (start, index) => {
      const { bytes } = syntax.input;
      if (bytes[start] !== OPEN_BRACE) return UNREAD;
      visit++;
      let at = syntax.open(start, 0);
      while (at >= 0 && bytes[at] !== CLOSE_BRACE) {
        const { exact, similar, length } = node.keyAt(syntax, at) as KeyMeaning;
        const valueAt = syntax.skipColon(at + length);
        const child = exact ?? (similar.length > 0 ? similar[0] : undefined);
        if (child?.exactVisit === visit || similar.length > (exact ? 0 : 1)) return UNREAD;
        if (child) child.exactVisit = visit;
        const end = child ? (fills.get(child) as Fill)(valueAt, index) : syntax.skipValue(valueAt, 0);
        at = syntax.advance(end, CLOSE_BRACE);
      }
      for (let member = 0; member < wanted.length; member++)
        if (node.named[member].exactVisit !== visit) wanted[member].level.setNull(index);
      return at < 0 ? at : at + 1;
    };
  }

  private items(list: ListLevel, opener: number, element: Fill, elementBytes: number): Fill {
    const { syntax } = this;
    const closer = opener === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
    return (start, index) => {
      const { bytes } = syntax.input;
      if (bytes[start] !== opener) return UNREAD;
      let end = list.open(index);
      let at = syntax.open(start, 0);
      while (at >= 0 && bytes[at] !== closer) {
        this.weight += elementBytes;
        at = this.weight > MOST_WEIGHT ? UNREAD : syntax.advance(element(at, end++), closer);
      }
      list.close(index, end);
      return at < 0 ? at : at + 1;
    };
  }

  private map(type: ColumnType, list: ListLevel): Fill {
    const entries = list.elements as StructLevel;
    const key = this.text(TEXT, entries.members[0] as TextLevel);
    const value = this.fillOf([], type, entries.members[1]);
    const entry: Fill = (at, index) => {
      entries.open(index);
      return value(this.syntax.skipColon(key(at, index)), index);
    };
    const fill = this.items(list, OPEN_BRACE, entry, placeBytes(TEXT) + placeBytes(type));
    return (at, index) => {
      const end = fill(at, index);
      return end >= 0 && list.hasDistinctKeys(index) ? end : UNREAD;
    };
  }

  private text(type: ColumnType, level: TextLevel): Fill {
    const { syntax, output } = this;
    const { input } = syntax;
    const isRespelled = this.field.decimalComma === true && readsNumbers(type);
    const isJson = type.kind === 'json';
    return (at, index) => {
      const end = syntax.skipValue(at, 0);
      if (input.bytes[at] !== QUOTE || isJson) {
        if (isRespelled) return UNREAD;
        level.set(index, input, at, end);
      } else if (!syntax.hasEscape) level.set(index, input, at + 1, end - 1);
      else {
        output.clear();
        writeUnescaped(input, at, end, output);
        level.set(index, output, 0, output.length);
      }
      return end;
    };
  }

  private fixed(type: ColumnType, level: FixedLevel): Fill {
    const { syntax } = this;
    const cell = new Cell(this.column, this.field, type, level);
    const isRespelled = this.field.decimalComma === true && readsNumbers(type);
    return (at, index) => {
      const { bytes } = syntax.input;
      const end = syntax.skipValue(at, 0);
      const quotes = bytes[at] === QUOTE ? 1 : 0;
      const isRead = (quotes === 1 || !isRespelled) && cell.column.read(bytes, at + quotes, 0) === end - quotes;
      return isRead && cell.moveTo(index) ? end : UNREAD;
    };
  }
}
