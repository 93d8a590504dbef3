import type { Column } from '../columns/column.ts';
import type { Input } from '../columns/input.ts';
import type { TextOptions } from './options.ts';

/** Stores a field that is text with padding around it. */
export class TextFields {
  private readonly isPadding = new Uint8Array(256);
  private readonly emptyIsNull: boolean;
  private readonly nulls: readonly Buffer[];

  constructor(options: TextOptions, usualPadding: string) {
    const padding = options.auto_trim_padding === false ? '' : (options.padding_character ?? usualPadding);
    for (const byte of Buffer.from(padding)) this.isPadding[byte] = 1;
    this.emptyIsNull = options.empty_field_as_null !== false;
    this.nulls = (options.null_strings ?? []).map((text) => Buffer.from(text));
  }

  store(column: Column, input: Input, from: number, to: number, row: number): void {
    const { isPadding } = this;
    const { bytes } = input;
    let start = from;
    let end = to;
    while (end > start && isPadding[bytes[end - 1]] === 1) end--;
    while (start < end && isPadding[bytes[start]] === 1) start++;
    if (start === end ? this.emptyIsNull : this.nulls.length > 0 && this.isNull(bytes, start, end)) column.setNull(row);
    else storeEnded(column, input, start, end, row);
  }

  private isNull(bytes: Buffer, start: number, end: number): boolean {
    return this.nulls.some(
      (text) => text.length === end - start && text[0] === bytes[start] && text.compare(bytes, start, end) === 0,
    );
  }
}

/** A fast reader goes on while it sees digits, so the next field's first byte is hidden from it. */
export function storeEnded(column: Column, input: Input, start: number, end: number, row: number): void {
  const { bytes } = input;
  const next = bytes[end];
  bytes[end] = 0;
  column.store(input, start, end, row);
  bytes[end] = next;
}
