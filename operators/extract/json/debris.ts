import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  LINE_FEED,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';
import { isBlank } from './syntax.ts';

/** How far the search for the end of a broken record has come. It can be stored and resumed. */
export type Debris = {
  /** The blanks before the record on its line. */
  readonly indent: number;
  readonly depth: number;
  readonly inString: boolean;
  /** The last byte that was not blank, or 0. */
  readonly previous: number;
  readonly isFirstLine: boolean;
};

export interface DebrisEnd {
  /** Where the next record may start. If `rest` is set, where to go on searching. */
  readonly at: number;
  readonly rest?: Debris;
}

const LONGEST_LEAD = 64;

export function startDebris(indent: number): Debris {
  return { indent, depth: 0, inString: false, previous: 0, isFirstLine: true };
}

/** Whether a line that starts with `first`, after `lineIndent` blanks, belongs to the record above. */
export function continuesRecord(first: number, lineIndent: number, recordIndent: number): boolean {
  return (
    lineIndent > recordIndent || first === QUOTE || first === COMMA || first === CLOSE_BRACE || first === CLOSE_BRACKET
  );
}

/**
 * Finds the end of a broken record. Its brackets and quotes cannot be trusted, so it also ends
 * before the first line that is not indented under it. Inside the file's array it ends, too,
 * before a sibling that starts with the same key.
 */
export function findDebrisEnd(
  input: Input,
  start: number,
  debris: Debris,
  inArray: boolean,
  final: boolean,
): DebrisEnd {
  const { bytes, length } = input;
  const { indent } = debris;
  let { depth, inString, previous, isFirstLine } = debris;
  const lead = inArray ? /^\{"[^"]*"/.exec(bytes.toString('latin1', start, start + LONGEST_LEAD))?.[0] : undefined;
  let at = start;
  for (; at < length; at++) {
    const byte = bytes[at];
    if (byte === LINE_FEED) {
      const expectsMore = depth > 0 || previous === COMMA || previous === COLON;
      if (isFirstLine && !expectsMore) return { at };
      let next = at + 1;
      let lineStart = next;
      for (; isBlank(bytes[next]); next++) if (bytes[next] === LINE_FEED) lineStart = next + 1;
      if (next >= length) break;
      const closesArray = inArray && bytes[next] === CLOSE_BRACKET && next - lineStart < Math.max(1, indent);
      if (closesArray || !continuesRecord(bytes[next], next - lineStart, indent)) return { at };
      at = next - 1;
      inString = false;
      isFirstLine = false;
      continue;
    }
    if (inString) {
      if (byte === BACKSLASH && at + 1 === length && !final) break;
      if (byte === BACKSLASH && at + 1 < length && bytes[at + 1] !== LINE_FEED) at++;
      inString = byte !== QUOTE;
    } else if (byte === QUOTE) {
      inString = true;
    } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      const followsClosed = depth <= 0 && isFirstLine && previous === CLOSE_BRACE && byte === OPEN_BRACE;
      const isSibling =
        depth === 1 && previous === COMMA && lead && bytes.toString('latin1', at, at + lead.length) === lead;
      if (followsClosed || isSibling) return { at };
      depth++;
    } else if (
      inArray &&
      depth <= 0 &&
      previous !== 0 &&
      (isFirstLine || byte === CLOSE_BRACKET) &&
      (byte === COMMA || byte === CLOSE_BRACKET)
    ) {
      if (isFirstLine || previous === CLOSE_BRACE) return { at };
    } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      depth--;
    }
    if (!isBlank(byte)) previous = byte;
  }
  return { at, rest: { indent, depth, inString, previous, isFirstLine } };
}
