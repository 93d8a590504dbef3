import { quoteText } from '../../../src/core/sql-text.ts';
import type { DatePattern } from './date-pattern.ts';

/** How text is spelled in a pipeline's input. */
export interface Spelling {
  readonly decimalSeparator?: '.' | ',';
  /** A point is a decimal point whatever the writer's locale, as in JSON. */
  readonly pointIsDecimal: boolean;
  readonly dateFormat?: DatePattern;
}

/** Two SQL expressions that never throw. Where `fault` gives a reason, `value` means nothing. */
export interface Conversion {
  readonly value: string;
  /** Absent for a conversion that cannot fail. */
  readonly fault?: string;
}

let variables = 0;

export function freshVariable(): string {
  return `"#v${++variables}"`;
}

/** Evaluates `value` once for `body`, and only on the rows that reach it. SQL has no `let`. */
export function bind(value: string, body: (variable: string) => string): string {
  if (/^"[^"]+"$/.test(value)) return body(value);
  const variable = freshVariable();
  return `list_transform([${value}], lambda ${variable}: ${body(variable)})[1]`;
}

export function matches(text: string, pattern: string): string {
  return `regexp_full_match(${text}, ${quoteText(pattern)})`;
}

export function trimmed(text: string): string {
  return `trim(${text}, ${quoteText(' \t\r\n\u00a0')})`;
}

/** The start of a value, in quotes, for a message. */
export function shown(value: string): string {
  return `'"' || left(CAST(${value} AS VARCHAR), 100) || '"'`;
}

export function firstFault(faults: readonly (string | undefined)[]): string | undefined {
  const present = [...new Set(faults)].filter((fault) => fault !== undefined);
  return present.length > 1 ? `coalesce(${present.join(', ')})` : present[0];
}

/** Reads text with `read`, which gives NULL for what it refuses. Blank text is NULL, and no fault. */
export function fromText(
  text: string,
  read: (trimmed: string) => string,
  why: (trimmed: string) => string,
): Conversion {
  return {
    value: bind(trimmed(text), read),
    fault: bind(trimmed(text), (t) => `CASE WHEN ${t} <> '' AND ${read(t)} IS NULL THEN ${shown(t)} || ${why(t)} END`),
  };
}

/** Converts with `convert`, which gives NULL for what it refuses. */
export function refusing(operand: string, convert: (operand: string) => string, why: string): Conversion {
  return {
    value: convert(operand),
    fault: `CASE WHEN ${operand} IS NOT NULL AND ${convert(operand)} IS NULL THEN ${shown(operand)} || ${quoteText(` ${why}`)} END`,
  };
}

/** Sends text that matches `pattern`, which DuckDB's own `cast` reads exactly, round the slow `conversion`. */
export function withShortcut(
  text: string,
  pattern: string,
  cast: (text: string) => string,
  conversion: (text: string) => Conversion,
): Conversion {
  const quick = (t: string): string => `CASE WHEN ${matches(t, pattern)} THEN ${cast(t)} END`;
  return {
    value: bind(text, (t) => `coalesce(${quick(t)}, ${conversion(t).value})`),
    fault: bind(text, (t) => `CASE WHEN ${t} IS NOT NULL AND ${quick(t)} IS NULL THEN ${conversion(t).fault} END`),
  };
}

/** Throws `fault` where it is not NULL. It is a cast, because TRY does not take `error()`. */
export function thrown(fault: string): string {
  return `CAST(${fault} AS BOOLEAN)`;
}

/** The reason in an error of DuckDB's, which may be a thrown fault. */
export function reasonIn(message: string): string {
  return /^Could not convert string '(.*)' to BOOL/s.exec(message)?.[1] ?? message;
}
