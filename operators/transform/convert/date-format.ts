import { PenstockError } from '../../../src/core/errors.ts';
import { quoteText } from '../../../src/core/sql-text.ts';
import { MINUTES_ADVICE, type PatternLanguage, runsOf, unquoteRun } from './date-pattern.ts';
import { bind } from './sql.ts';

/** A format of strftime's, and what is done to its result. */
interface Piece {
  readonly format: string;
  readonly casing?: 'upper' | 'lower';
  /** How many digits of the fraction. */
  readonly digits?: number;
}

interface InstantFormat {
  readonly hasDate: boolean;
  readonly hasNanoseconds: boolean;
  write(timestamp: string): string;
}

/** Every timestamp is in UTC, so an offset is fixed text. */
// biome-ignore format: a table
const JAVA_FIELDS: Readonly<Record<string, string>> = {
  yyyy: '%Y', uuuu: '%Y', y: '%Y', u: '%Y', yy: '%y', uu: '%y',
  MMMM: '%B', MMM: '%b', MM: '%m', M: '%-m', LLLL: '%B', LLL: '%b', LL: '%m', L: '%-m',
  dd: '%d', d: '%-d', DDD: '%j', D: '%-j', EEEE: '%A', EEE: '%a', EE: '%a', E: '%a',
  HH: '%H', H: '%-H', hh: '%I', h: '%-I', mm: '%M', m: '%-M', ss: '%S', s: '%-S', a: '%p',
  XXX: 'Z', XX: 'Z', X: 'Z', xxx: '+00:00', xx: '+0000', x: '+00', Z: '+0000', z: 'UTC',
};

// biome-ignore format: a table
const SQL_FIELDS: Readonly<Record<string, string>> = {
  YYYY: '%Y', YY: '%y', IYYY: '%G', IW: '%V', MONTH: '%B', MON: '%b', MM: '%m',
  DDD: '%j', DD: '%d', DAY: '%A', DY: '%a',
  HH24: '%H', HH12: '%I', HH: '%I', MI: '%M', SS: '%S', AM: '%p', PM: '%p',
  'TZH:TZM': '+00:00', TZH: '+00', TZ: 'UTC', OF: '+00',
};
const SQL_FRACTIONS: Readonly<Record<string, number>> = { MS: 3, US: 6, NS: 9, FF3: 3, FF6: 6, FF9: 9, FF: 9 };
/** Fields of other databases that would otherwise be read as two of ours. */
const SQL_LOOKALIKES = ['SSSS', 'MMM', 'DDDD', 'FF\\d'];

const literal = (text: string): Piece => ({ format: text.replaceAll('%', '%%') });

function javaPiece(run: string): Piece {
  if (run.startsWith("'")) return literal(unquoteRun(run));
  if (/^S{1,9}$/.test(run)) return { format: '%n', digits: run.length };
  if (Object.hasOwn(JAVA_FIELDS, run)) return { format: JAVA_FIELDS[run] };
  if (/[a-z[\]]/i.test(run)) throw new PenstockError(`"${run}" is not supported in a Java pattern for TO_CHAR.`);
  return literal(run);
}

function sqlPiece(run: string): Piece {
  if (run.startsWith('"')) return literal(unquoteRun(run));
  const name = run.toUpperCase();
  if (Object.hasOwn(SQL_FRACTIONS, name)) return { format: '%n', digits: SQL_FRACTIONS[name] };
  if (Object.hasOwn(SQL_FIELDS, name)) {
    const format = SQL_FIELDS[name];
    const casing = run === name ? 'upper' : run === run.toLowerCase() ? 'lower' : undefined;
    return { format, casing: /%[BbAap]|UTC/.test(format) ? casing : undefined };
  }
  if (/[a-su-y%]/i.test(run))
    throw new PenstockError(
      `"${run}" is not supported in a SQL pattern for TO_CHAR. Put literal text in double quotes.`,
    );
  return literal(run);
}

/** Compiles a pattern for TO_CHAR. */
export function formatInstant(text: string, language: PatternLanguage): InstantFormat {
  const sqlFields = ['FF[369]', ...SQL_LOOKALIKES, ...Object.keys({ ...SQL_FIELDS, ...SQL_FRACTIONS })];
  const pieces = runsOf(text, language, sqlFields).map(language === 'java' ? javaPiece : sqlPiece);
  const fields = pieces.map(({ format }) => /^%-?([a-z])$/i.exec(format)?.[1] ?? '').join('');
  if (fields === '')
    throw new PenstockError(`'${text}' has no part of a date or time. For numbers, use format() or printf().`);
  if (/%-?[HI]:?%-?m|%-?m:%-?S/.test(pieces.map(({ format }) => format).join('')))
    throw new PenstockError(`The pattern '${text}' has the month in its time of day. ${MINUTES_ADVICE[language]}.`);

  const joined: Piece[] = [];
  const isPlain = (piece: Piece | undefined): boolean => piece !== undefined && !piece.casing && !piece.digits;
  for (const piece of pieces)
    joined.push(isPlain(piece) && isPlain(joined.at(-1)) ? { format: joined.pop()?.format + piece.format } : piece);
  const writePiece = (timestamp: string, { format, casing, digits }: Piece): string => {
    const written = `strftime(${timestamp}, ${quoteText(format)})`;
    return digits ? `left(${written}, ${digits})` : casing ? `${casing}(${written})` : written;
  };
  return {
    hasDate: /[^HIMSpn]/.test(fields),
    hasNanoseconds: pieces.some(({ digits = 0 }) => digits > 6),
    write: (timestamp) =>
      bind(timestamp, (value) => `(${joined.map((piece) => writePiece(value, piece)).join(' || ')})`),
  };
}
