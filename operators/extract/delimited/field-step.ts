import { WORDS_PER_SLOT } from '../../../src/core/text-slot.ts';
import { CRLF, LINE_FEED, QUOTE, QUOTES } from '../columns/bytes.ts';
import type { BoundStep, Step } from '../columns/generate.ts';
import type { PresenceColumn } from '../columns/presence-column.ts';
import { TextColumn } from '../columns/text-column.ts';
import { TypedColumn } from '../columns/typed-column.ts';
import type { Destination } from './destination.ts';
import type { FieldCursor } from './field-cursor.ts';

export interface StepContext {
  readonly cursor: FieldCursor;
  /** Whether the quick readers suit this dialect. */
  readonly isPlain: boolean;
  /** Whether they suit a field in double quotes too. */
  readonly hasPlainQuotes: boolean;
  readonly emptyIsNull: boolean;
  readonly emptyIsMissing: boolean;
  /** What the steps refer to. */
  readonly bindings: Record<string, unknown>;
}

export interface Presence {
  readonly column: PresenceColumn;
  readonly position: number;
}

/** Notes that a record has reached the field at `position`. */
export function presenceStep(context: StepContext, presences: readonly Presence[], position: number): Step {
  return presences.flatMap((presence, index) => {
    if (presence.position !== position) return [];
    const column = `presence${index}`;
    context.bindings[column] = presence.column;
    return `${context.emptyIsMissing ? `if (cursor.isEmptyField(at)) ${column}.setNull(row); else ` : ''}${column}.setPresent(row);`;
  });
}

/** Reads a field the quick way where that applies and reaches the field's end, and else the general way. */
export function fieldStep(
  context: StepContext,
  destinations: readonly Destination[],
  position: number,
  isLast: boolean,
): BoundStep {
  const column = destinations[0]?.column;
  const bases = column instanceof TextColumn && { slotBase: column.slotBase, stateBase: column.stateBase };
  return { lines: linesOf(context, destinations, isLast), values: { position, ...(column && { column }), ...bases } };
}

/** Passes the fields from `first` to `last`, which nothing selects, and which are not a record's last. */
export function passingStep(context: StepContext, first: number, last: number): BoundStep {
  const lines = [
    'for (let position = first; position <= last; position++) {',
    context.isPlain
      ? `if (position < last && bytes[at] !== ${context.cursor.quote}) { position += cursor.passPlain(at, last - position); at = cursor.start; }`
      : '',
    ...linesOf(context, [], false),
    '}',
  ];
  return { lines, values: { first, last } };
}

function linesOf(context: StepContext, destinations: readonly Destination[], isLast: boolean): Step {
  const { cursor, isPlain, emptyIsNull } = context;
  const [first] = destinations as (Destination | undefined)[];
  const general = `end = ${first ? 'reader.readField(at, position, row)' : 'cursor.next(at)'};`;
  const isDelimiter = isPlain ? `bytes[end] === ${cursor.delimiter[0]}` : 'cursor.isDelimiter(end)';
  const endsField = isLast
    ? `(bytes[end] === ${LINE_FEED} || view.getUint16(end, true) === ${CRLF} || cursor.isFieldEnd(end))`
    : isDelimiter;
  const slowly = isLast
    ? general
    : `{ ${general} if (end < 0 || !(${isDelimiter})) return reader.endShort(end, position + 1); }`;
  const moveOn = isLast ? 'at = end;' : `at = end + ${cursor.delimiter.length};`;

  if (!isPlain || destinations.length > 1 || first?.isDirect === false) return [slowly, moveOn];
  const isTyped = first?.column instanceof TypedColumn;
  const inQuotes = isTyped
    ? `column.read(bytes, at + 1, row)`
    : `candidateEnd(view, at + 1, ${QUOTES}, ${cursor.escapeWord})`;
  const otherwise = context.hasPlainQuotes
    ? [
        `{ end = bytes[at] === ${QUOTE} ? ${inQuotes} + 1 : 0;`,
        `if (end <= at + 2 || bytes[end - 1] !== ${QUOTE} || !(${endsField})) ${slowly}`,
        first && !isTyped ? `else column.store(input, at + 1, end - 1, row); }` : '}',
      ].join('\n')
    : slowly;
  if (isTyped) {
    const unlessEmpty = emptyIsNull
      ? `{ end = at; if (${endsField}) column.setNull(row); else ${otherwise} }`
      : otherwise;
    return ['end = column.read(bytes, at, row);', `if (end < 0 || !(${endsField})) ${unlessEmpty}`, moveOn];
  }
  const onEmpty = emptyIsNull ? `end === at ? column.setNull(row) : ` : '';
  const anyText = [
    `end = candidateEnd(view, at, ${cursor.delimiterWord}, ${cursor.escapeWord});`,
    `if (bytes[at] === ${cursor.quote} || !(${endsField})) ${otherwise}`,
    first ? `else ${onEmpty}column.store(input, at, end, row);` : '',
  ];
  if (!(first?.column instanceof TextColumn) || !onEmpty || cursor.escapeWord !== 0) return [...anyText, moveOn];
  return [
    `end = readShortText(view, at, ${cursor.delimiterWord}, slotBase + row * ${WORDS_PER_SLOT}, stateBase + row);`,
    `if (end < 0 || bytes[at] === ${cursor.quote} || !(${endsField})) {`,
    ...anyText,
    '}',
    moveOn,
  ];
}
