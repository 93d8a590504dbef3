import { isUtf8 } from 'node:buffer';
import type { ColumnType } from '../../../src/core/column-type.ts';
import { type Field, selectorText } from '../../../src/core/field.ts';
import type { Column } from '../columns/column.ts';
import { Input } from '../columns/input.ts';
import { TypedColumn } from '../columns/typed-column.ts';
import { ArrayText } from './array-text.ts';
import { type Conventions, respelling } from './conventions.ts';
import type { FieldCursor } from './field-cursor.ts';
import type { DelimitedOptions } from './options.ts';

const rewritten = new Input();

function leafOf(type: ColumnType): ColumnType {
  return type.kind === 'list' ? leafOf(type.element) : type;
}

/** A column that a field's text goes to, and what is done to the text on the way. */
export class Destination {
  readonly column: Column;
  /** Whether the column takes the field's bytes as they are. */
  readonly isDirect: boolean;
  private readonly field: Field;
  /** Gives undefined for text that is not the array that is wanted. */
  private readonly rewrite: ((text: string) => string | undefined) | undefined;
  private readonly checksText: boolean;
  private readonly takesEmpty: boolean;

  /** `mayBeBinary`: the record as a whole is not checked for UTF-8. */
  constructor(column: Column, field: Field, conventions: Conventions, options: DelimitedOptions, mayBeBinary: boolean) {
    const { type } = field;
    const respell = respelling({ ...field, type: leafOf(type) }, conventions);
    const array = type.kind === 'list' ? new ArrayText(options, respell) : undefined;
    this.column = column;
    this.field = field;
    this.rewrite = array ? (text) => array.toJson(text, type) : respell;
    this.checksText = mayBeBinary && type.kind !== 'blob';
    this.isDirect = !this.rewrite && !this.checksText;
    this.takesEmpty = !array && !(column instanceof TypedColumn);
  }

  /** Stores the field that the cursor found, or says why it cannot. */
  store(cursor: FieldCursor, row: number): string | undefined {
    const { column, rewrite } = this;
    const { source, start, end } = cursor;
    if (this.checksText && !isUtf8(source.bytes.subarray(start, end)))
      return `${selectorText(this.field.path)} is not valid UTF-8`;
    if (start === end && !this.takesEmpty) column.setNull(row);
    else if (!rewrite) column.store(source, start, end, row);
    else {
      const text = rewrite(cursor.text());
      if (text === undefined)
        return `${selectorText(this.field.path)}: ${cursor.text().slice(0, 80)} is not an array of this column's depth. State OPEN_ARRAY, CLOSE_ARRAY and ARRAY_ELEMENT_DELIMITER if they differ, and quote a field that has the field delimiter in it`;
      column.store(rewritten.loadText(text), 0, rewritten.length, row);
    }
    return undefined;
  }
}
