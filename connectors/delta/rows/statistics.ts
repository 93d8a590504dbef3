import { type ColumnType, isNested, type StructField } from '../../../src/core/column-type.ts';
import { quoteName } from '../../../src/core/sql-text.ts';
import type { Layout } from '../table/layout.ts';

/** A map, as the engine gives it. */
export type Entries<Value> = readonly { readonly key: string; readonly value: Value }[];

/** What DuckDB noted of one column while it wrote a file. */
type Noted = Partial<Record<'min' | 'max' | 'null_count' | 'has_nan', string>>;

type Side = 'min' | 'max';

const USUAL_COLUMNS = 32;
const PREFIX_LENGTH = 32;
const SURROGATES = { first: 0xd800, last: 0xdfff };
const LAST_CODE_POINT = 0x10ffff;

/** A text that no text with this prefix exceeds, in the order of code points, which is that of UTF-8. */
function above(prefix: readonly string[]): string | undefined {
  const index = prefix.findLastIndex((character) => character.codePointAt(0) !== LAST_CODE_POINT);
  if (index < 0) return undefined;
  const next = (prefix[index].codePointAt(0) as number) + 1;
  return prefix.slice(0, index).join('') + String.fromCodePoint(next === SURROGATES.first ? SURROGATES.last + 1 : next);
}

function textBound(text: string, side: Side): string | undefined {
  const characters = [...text];
  const prefix = characters.slice(0, PREFIX_LENGTH);
  return side === 'max' && characters.length > PREFIX_LENGTH ? above(prefix) : prefix.join('');
}

/** Bounds have milliseconds. Not every reader allows for that, so the upper one is rounded up. */
function timeBound(text: string, side: Side, zoned: boolean): string | undefined {
  const [, day, time, fraction = ''] = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d+))?(?:\+00)?$/.exec(text) ?? [];
  if (!day) return undefined;
  const round = side === 'max' ? Math.ceil : Math.floor;
  const bound = new Date(Date.parse(`${day}T${time}Z`) + round(Number(fraction.padEnd(6, '0')) / 1000)).toISOString();
  return bound.startsWith('+') ? undefined : bound.slice(0, zoned ? undefined : -1);
}

function floatBound(text: string, side: Side, bits: number): string | undefined {
  // Widened, a FLOAT is the same number to a reader that takes it as a double.
  const value = bits === 32 ? Math.fround(Number(text)) : Number(text);
  if (value === 0) return side === 'min' ? '-0.0' : '0.0';
  return Number.isFinite(value) ? value.toExponential() : undefined;
}

/** A bound as JSON. One that cannot be stated safely is left out, and then no reader skips the file by it. */
function boundOf(type: ColumnType, noted: Noted, side: Side): string | undefined {
  const text = noted[side];
  if (text === undefined) return undefined;
  switch (type.kind) {
    case 'integer':
    case 'decimal':
      return text.replace(/^(-?)\./, '$10.');
    case 'float':
      // Engines disagree on where NaN sorts.
      return noted.has_nan === 'false' ? floatBound(text, side, type.bits) : undefined;
    case 'text':
      return JSON.stringify(textBound(text, side));
    case 'date':
      return /^\d{4}-\d\d-\d\d$/.test(text) ? `"${text}"` : undefined;
    case 'timestamp':
      return JSON.stringify(timeBound(text, side, type.zoned));
    default:
      return undefined;
  }
}

/** How many of the first columns get statistics, where a struct counts as its members. */
function countIndexed({ metadata: { configuration }, isClustered }: Layout): number {
  const count = Number(configuration?.['delta.dataSkippingNumIndexedCols'] ?? USUAL_COLUMNS);
  return count >= 0 && !isClustered && !configuration?.['delta.dataSkippingStatsColumns']
    ? count
    : Number.POSITIVE_INFINITY;
}

/** A file's `stats`. They are put together as text, since a JavaScript number holds no long or decimal. */
export function statisticsOf(layout: Layout, rows: number, columns: Entries<Entries<string>>): string {
  const notes = new Map<string, Noted>(
    columns.map(({ key, value }) => [key, Object.fromEntries(value.map((each) => [each.key, each.value]))]),
  );
  const tree = (leaf: (type: ColumnType, noted: Noted) => string | undefined): string => {
    let room = countIndexed(layout);
    const members = (fields: readonly StructField[], parent: string): string => {
      const pairs = fields.flatMap(({ name, type }) => {
        const path = parent + quoteName(name);
        const value =
          type.kind === 'struct' ? members(type.fields, `${path}.`) : room-- > 0 && leaf(type, notes.get(path) ?? {});
        return value && value !== '{}' ? `${JSON.stringify(name)}:${value}` : [];
      });
      return `{${pairs}}`;
    };
    return members(
      layout.stored.map(({ column }) => column),
      '',
    );
  };
  const [least, most] = (['min', 'max'] as const).map((side) => tree((type, noted) => boundOf(type, noted, side)));
  // DuckDB's count for a list or a map leaves out the rows where a struct round it is NULL.
  const nulls = tree((type, noted) => (isNested(type) ? undefined : noted.null_count));
  return `{"numRecords":${rows},"minValues":${least},"maxValues":${most},"nullCount":${nulls}}`;
}
