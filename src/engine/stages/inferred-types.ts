import { type ColumnType, DOUBLE, decimalType, TEXT } from '../../core/column-type.ts';
import { MAX_STORED_DECIMAL_DIGITS } from '../../core/field.ts';
import { ROW_NUMBER } from '../../core/sql-engine.ts';

const MOST_DECIMAL_DIGITS = 38;
const DOUBLE_DIGITS = 15;
const MONEY_SCALE = 2;

const like = (pattern: string): string => `regexp_full_match(value, '${pattern}')`;
const casts = (type: string): string => `TRY_CAST(value AS ${type}) IS NOT NULL`;
const WHOLE = String.raw`-?(0|[1-9]\d*)`;
const DAY = String.raw`[1-9]\d{3}-\d\d-\d\d`;
const SIGNIFICANT = String.raw`length(trim(regexp_replace(value, '[eE].*|\D', '', 'g'), '0'))`;

/** The types that text may have, the most wanted first, each with when it holds a value exactly. `kind` is JSON's, or NULL. */
const CANDIDATES: readonly (readonly [type: string, kinds: string, test: string])[] = [
  ['BOOLEAN', 'BOOLEAN', like('(?i)true|false')],
  ['BIGINT', 'NUMBER', `${like(WHOLE)} AND ${casts('BIGINT')}`],
  [
    'DOUBLE',
    'NUMBER',
    `${like(String.raw`${WHOLE}(\.\d+)?([eE][-+]?\d\d?)?`)} AND length(value) < 99 AND (CAST(TRY_CAST(value AS DOUBLE) AS VARCHAR) = value
      OR (${SIGNIFICANT} <= ${DOUBLE_DIGITS} AND NOT ${like(String.raw`-?\d{16,}`)}))`,
  ],
  ['DECIMAL', 'NUMBER', like(String.raw`${WHOLE}(\.\d+)?`)],
  ['DATE', 'VARCHAR', `${like(DAY)} AND ${casts('DATE')}`],
  [
    'TIMESTAMP',
    'VARCHAR',
    `${like(String.raw`${DAY}([ T]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?Z?)?`)} AND ${casts('TIMESTAMP')}`,
  ],
  ['JSON', 'NESTED', 'kind IS NOT NULL'],
];

/** What some values of a column have in common: a bit for each type that holds them all, and their most digits. */
export type Profile = readonly [fits: number | null, wholeDigits: number | null, scale: number | null];

/** The aggregates that give the profile of `value`, a column of text. */
const PROFILE = [
  `bit_and(${CANDIDATES.map(([, kind, test], bit) => `IF(coalesce(kind = '${kind}', true) AND ${test}, ${1 << bit}, 0)`).join(' + ')}) FILTER (value IS NOT NULL)`,
  "max(length(split_part(ltrim(value, '-'), '.', 1)))",
  "max(length(split_part(value, '.', 2)))",
].join(', ');

const JSON_KIND =
  "CASE WHEN type IN ('OBJECT', 'ARRAY') THEN 'NESTED' WHEN type IN ('BOOLEAN', 'VARCHAR') THEN type ELSE 'NUMBER' END";

/**
 * A query for each key and its profile, from rows with a JSON `record` and the map of its `texts`.
 * DuckDB would round a long number, so it gives only each value's kind, and the scanner gives its text.
 */
export function profileKeys(rows: string): string {
  return `SELECT key, ${PROFILE} FROM (
      SELECT (${ROW_NUMBER}, place) AS place, key, texts[key] AS value, ${JSON_KIND} AS kind FROM (
        SELECT ${ROW_NUMBER}, texts, unnest(json_keys(record)) AS key, generate_subscripts(json_keys(record), 1) AS place,
          unnest(json_type(record, '$.*')) AS type FROM ${rows}))
    GROUP BY key ORDER BY min(place)`;
}

/** A query for the index and the profile of each of some expressions of text. */
export function profileTexts(rows: string, texts: readonly string[]): string {
  return `SELECT place, ${PROFILE} FROM (
      SELECT unnest(range(${texts.length})) AS place, unnest([${texts}]) AS value, CAST(NULL AS VARCHAR) AS kind FROM ${rows})
    GROUP BY place`;
}

export function mergeProfiles(left: Profile, right: Profile): Profile {
  if (left[0] === null || right[0] === null) return left[0] === null ? right : left;
  return [left[0] & right[0], Math.max(left[1] ?? 0, right[1] ?? 0), Math.max(left[2] ?? 0, right[2] ?? 0)];
}

export function typeOfProfile([fits, wholeDigits, scale]: Profile): string {
  const [type = TEXT.sql] = CANDIDATES.find((_, bit) => (fits ?? 0) & (1 << bit)) ?? [];
  return type === 'DECIMAL' ? exactDecimal(wholeDigits ?? 0, scale ?? 0).sql : type;
}

/** For a table that is to take more than was sampled: a decimal has room to grow, and two places are taken for money. */
export function roomyTypeOfProfile(profile: Profile): string {
  const [fits, wholeDigits, scale] = profile.map((each) => each ?? 0);
  const type = typeOfProfile(profile);
  const isMoney = scale === MONEY_SCALE && fits & (1 << CANDIDATES.findIndex(([name]) => name === 'DECIMAL'));
  if (!isMoney && !type.startsWith('DECIMAL')) return type;
  if (wholeDigits + scale > MOST_DECIMAL_DIGITS) return TEXT.sql;
  return decimalType(wholeDigits + scale <= DOUBLE_DIGITS ? MAX_STORED_DECIMAL_DIGITS : MOST_DECIMAL_DIGITS, scale).sql;
}

function exactDecimal(wholeDigits: number, scale: number): ColumnType {
  return wholeDigits + scale <= MOST_DECIMAL_DIGITS ? decimalType(wholeDigits + scale, scale) : TEXT;
}

/** Its digits before the point and after it, if it is an exact number. */
function digitsOf(type: ColumnType): [number, number] | undefined {
  if (type.kind === 'decimal') return [type.precision - type.scale, type.scale];
  return type.kind === 'integer' ? [Math.ceil((type.bits - Number(type.signed)) * Math.log10(2)), 0] : undefined;
}

/** A type that holds every value of two that files declare. */
export function widened(left: ColumnType, right: ColumnType): ColumnType {
  const [first, second] = [left, right].map(digitsOf);
  const holds = (wide: ColumnType, narrow: ColumnType): boolean => {
    if (wide.kind === 'integer' && narrow.kind === 'integer')
      return wide.bits > narrow.bits && (wide.signed || !narrow.signed);
    if (wide.kind === 'timestamp' && narrow.kind === 'timestamp')
      return wide.zoned === narrow.zoned && wide.digits > narrow.digits;
    return narrow.kind === 'null';
  };
  if (left.sql === right.sql || holds(left, right)) return left;
  if (holds(right, left)) return right;
  if (first && second) return exactDecimal(Math.max(first[0], second[0]), Math.max(first[1], second[1]));
  const isDouble = (type: ColumnType): boolean => type.kind === 'float' || (type.kind === 'integer' && type.bits <= 32);
  return isDouble(left) && isDouble(right) ? DOUBLE : TEXT;
}
