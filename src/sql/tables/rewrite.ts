import type { IToken } from 'chevrotain';
import type { Location } from '../../core/errors.ts';
import { endOf, locationOf } from '../tokens.ts';
import type { Phrases, Unit } from './phrases.ts';

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Changes to a statement's text, which remember where each part of the result was written. */
export class Rewrite {
  private readonly written: string;
  private readonly first: IToken;
  private readonly edits: Edit[] = [];

  constructor(written: string, first: IToken) {
    this.written = written;
    this.first = first;
  }

  get isEmpty(): boolean {
    return this.edits.length === 0;
  }

  replaceTokens(first: IToken, last: IToken, text: string): void {
    this.edit(first.startOffset, endOf(last), text);
  }

  replace(units: readonly Unit[], text: string): void {
    this.replaceTokens(units[0].first, units[units.length - 1].last, text);
  }

  append({ last }: Unit, text: string): void {
    this.edit(endOf(last), endOf(last), text);
  }

  /** Takes a phrase out if it comes next, and gives its last unit. */
  drop(phrases: Phrases, pattern: RegExp): Unit | undefined {
    const units = phrases.take(pattern);
    if (units) this.replace(units, '');
    return units?.at(-1);
  }

  toString(): string {
    let done = 0;
    let result = '';
    for (const { start, end, text } of this.ordered()) {
      result += this.written.slice(done, start) + text;
      done = end;
    }
    return result + this.written.slice(done);
  }

  /** The place in the script of an offset in the result. */
  locate(offset: number): Location {
    let original = offset;
    for (const { start, end, text } of this.ordered()) {
      if (original < start) break;
      if (original < start + text.length) {
        original = start;
        break;
      }
      original += end - start - text.length;
    }
    const { line, column } = locationOf(this.first);
    const lines = this.written.slice(0, original < this.written.length ? original : 0).split('\n');
    return {
      line: line + lines.length - 1,
      column: (lines.length === 1 ? column : 1) + lines[lines.length - 1].length,
    };
  }

  private edit(start: number, end: number, text: string): void {
    const base = this.first.startOffset;
    // Spaces keep new words apart from their neighbours.
    this.edits.push({ start: start - base, end: end - base, text: ` ${text} ` });
  }

  private ordered(): Edit[] {
    return this.edits.sort((left, right) => left.start - right.start || left.end - right.end);
  }
}
