import { StatementError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { PipelineReference } from '../statement.ts';
import { TokenCursor } from '../token-cursor.ts';
import { Name, Numeral, Text, unquoteName, Word } from '../tokens.ts';
import type { Settings } from './statement.ts';
import { stringOf } from './strings.ts';

/** Reads Databend's options too. */
export class Cursor extends TokenCursor {
  end(): void {
    if (this.peek()) this.fail('an option, or the end of the statement');
  }

  /** A table's name. DuckDB reserves other words than pipelines do, and takes a string for a name. */
  table(): string[] {
    const part = this.is(Text) ? stringOf(this.tokens[this.index++]) : this.word('a name');
    return this.take('.') ? [part, ...this.table()] : [part];
  }

  pipe(): PipelineReference {
    const first = this.name();
    return this.take('.') ? { ...this.name(), database: first.name, at: first.at } : first;
  }

  /** Any number of `NAME = value` or `NAME => value`, with or without commas. */
  settings(): Settings {
    const settings = new Map<string, Json>();
    while (this.is(Word) && this.peek() !== 'AS') {
      const { at } = this;
      const name = this.tokens[this.index++].image.toLowerCase();
      if (!this.take('=') && !this.take('=>')) this.fail('= after the name of an option');
      if (settings.has(name)) throw new StatementError(`${name.toUpperCase()} is given twice.`, at);
      settings.set(name, this.value());
      this.take(',');
    }
    return Object.fromEntries(settings);
  }

  private value(): Json {
    if (this.take('TRUE')) return true;
    if (this.take('FALSE')) return false;
    if (this.is(Text)) return stringOf(this.tokens[this.index++]);
    if (this.is(Numeral)) return Number(this.tokens[this.index++].image.replaceAll('_', ''));
    if (!this.take('(')) return this.word('a value');
    const value = this.is(Text) ? this.strings() : this.settings();
    this.expect(')');
    return value;
  }

  private word(expected: string): string {
    return unquoteName(this.consume(this.is(Word) ? Word : Name, expected).image);
  }

  private strings(): string[] {
    const strings: string[] = [];
    do strings.push(stringOf(this.consume(Text, 'a string in single quotes')));
    while (this.take(','));
    return strings;
  }
}
