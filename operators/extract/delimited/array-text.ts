import type { ColumnType } from '../../../src/core/column-type.ts';
import type { DelimitedOptions } from './options.ts';

/** Reads an array that is written in one field, such as `[1, 2, "a,b"]`. */
export class ArrayText {
  private readonly options: DelimitedOptions;
  private readonly respell: (text: string) => string;
  private text = '';
  private at = 0;

  constructor(options: DelimitedOptions, respell = (text: string) => text) {
    this.options = options;
    this.respell = respell;
  }

  /** Gives JSON in the shape of `type` whose leaves are all strings, or undefined for text of another shape. */
  toJson(text: string, type: ColumnType): string | undefined {
    this.text = text;
    this.at = 0;
    const json = this.value(type);
    return text.slice(this.at).trim() === '' ? json : undefined;
  }

  private value(type: ColumnType): string | undefined {
    const { open_array: open, close_array: close, array_element_delimiter: delimiter } = this.options;
    if (type.kind !== 'list') return this.leaf();
    if (!this.take(open)) return this.leaf() === 'null' ? 'null' : undefined;
    if (this.take(close)) return '[]';
    const elements: string[] = [];
    do {
      const element = this.value(type.element);
      if (element === undefined) return undefined;
      elements.push(element);
    } while (this.take(delimiter));
    return this.take(close) ? `[${elements}]` : undefined;
  }

  private leaf(): string | undefined {
    const { text, options } = this;
    const { open_array: open, close_array: close, array_element_delimiter: delimiter } = options;
    if (this.take('"')) return this.quotedLeaf();
    const start = this.at;
    for (; this.at < text.length && text[this.at] !== delimiter && text[this.at] !== close; this.at++) {
      if (text[this.at] === open) return undefined;
    }
    const leaf = text.slice(start, this.at).trim();
    const isNull = /^(null)?$/i.test(leaf) || options.null_strings?.includes(leaf);
    return isNull ? 'null' : JSON.stringify(this.respell(leaf));
  }

  /** A quote in it is doubled, or follows a backslash. */
  private quotedLeaf(): string | undefined {
    const { text } = this;
    const start = this.at;
    for (; text[this.at] !== '"' || text[this.at + 1] === '"'; this.at++) {
      if (this.at >= text.length) return undefined;
      if (text[this.at] === '"' || text[this.at] === '\\') this.at++;
    }
    return JSON.stringify(this.respell(text.slice(start, this.at++).replace(/"(")|\\(["\\])/g, '$1$2')));
  }

  private take(marker: string): boolean {
    let { at } = this;
    while (this.text[at] === ' ' && marker !== ' ') at++;
    if (this.text[at] === marker) this.at = at + 1;
    return this.text[at] === marker;
  }
}
