import { readsNumbers } from '../../../src/core/column-type.ts';
import { PenstockError } from '../../../src/core/errors.ts';
import { type Field, selectorText } from '../../../src/core/field.ts';
import { SAMPLE_BYTES } from '../../../src/core/format.ts';
import { suggest } from '../../../src/core/names.ts';
import type { Input } from '../columns/input.ts';
import { detectConventions, mayHaveConventions, type StatedSpelling } from './conventions.ts';
import type { FieldCursor } from './field-cursor.ts';
import { ABSENT, fieldsNeeded, type Layout, positionsOf, widthOf, wordsOf } from './layout.ts';
import type { DelimitedOptions } from './options.ts';
import { Sample, type SampleRow } from './sample.ts';

const DELIMITERS = [',', '\t', ';', '|'];
const EXAMINED_ROWS = 50;
const CONVENTION_ROWS = 5000;

export interface Detection {
  readonly layout: Layout;
  /** Where the records start, and on which line. */
  readonly start: number;
  readonly line: number;
  readonly warnings: readonly string[];
}

export interface Head {
  readonly input: Input;
  readonly start: number;
  readonly final: boolean;
  readonly options: DelimitedOptions & StatedSpelling;
  readonly fields: readonly Field[];
  cursorFor(delimiter: string, padded?: boolean): FieldCursor;
}

interface Reading {
  readonly delimiter: string;
  readonly sample: Sample;
  /** The index of the first row below the header lines. */
  readonly firstRecord: number;
}

/** Examines the top of a file. Gives undefined until it holds a whole record, and throws if it is unreadable. */
export function detect(head: Head): Detection | undefined {
  const { input, options, fields } = head;
  const text = input.bytes.toString('latin1', head.start, Math.min(input.length, SAMPLE_BYTES));
  // Excel reads, and some exporters write, a first line that names the delimiter.
  const hint = /^sep=([ -~\t])\r?\n/i.exec(text);
  const start = head.start + (hint?.[0].length ?? 0);
  const stated = options.field_delimiter ?? hint?.[1];
  const candidates = stated
    ? [stated]
    : DELIMITERS.filter((delimiter) => delimiter === ',' || text.includes(delimiter));
  const readings = candidates.map((delimiter) => ({
    delimiter,
    sample: new Sample(input, head.cursorFor(delimiter), start, head.final),
    firstRecord: options.num_header_lines,
  }));

  const names = [...new Set(fields.flatMap(({ path: [step] }) => (step?.kind === 'name' ? [step.name] : [])))];
  const reading =
    names.length > 0
      ? findHeader(readings, names, head)
      : chooseDelimiter(
          readings.map((each) => belowHeader(each, head)),
          fields,
        );
  if (!reading) return undefined;
  const { delimiter, firstRecord } = reading;
  const padded = isPadded(reading) || undefined;
  const sample = padded ? new Sample(input, head.cursorFor(delimiter, true), start, head.final) : reading.sample;
  const records = sample.content(firstRecord, 3);
  // Rows with no content show nothing, so they wait for one that has some, unless no more will come.
  const keepsEmpty = !options.skip_empty_rows || !options.skip_empty_lines || Boolean(options.line_prefix);
  if (records.length === 0 && !(keepsEmpty && head.final && sample.row(firstRecord))) return undefined;

  const above = firstRecord > 0 ? sample.row(firstRecord - 1) : undefined;
  const header = options.header ? above?.fields.slice(0, widthOf(above.fields)) : undefined;
  const positions = positionsOf(fields, header);
  const conventions =
    mayHaveConventions(text, delimiter) &&
    detectConventions(
      sample.content(firstRecord, CONVENTION_ROWS).map((row) => row.fields),
      fields,
      positions,
      options,
    );
  const width = above && (header ? header.length : widthOfSkippedHeader(above, records, positions));
  return {
    layout: { delimiter, header, width, padded, ...conventions },
    start: above?.next ?? start,
    line: (above?.nextLine ?? 0) + (hint ? 1 : 0),
    warnings: header
      ? headerWarnings(
          sample,
          firstRecord,
          header,
          fields.filter(({ isPresence }, index) => positions[index] === ABSENT && !isPresence),
          options,
        )
      : [],
  };
}

function headerWarnings(
  sample: Sample,
  firstRecord: number,
  header: readonly string[],
  absent: readonly Field[],
  options: DelimitedOptions,
): string[] {
  const warnings = absent.map(
    ({ path }) =>
      `the header has no ${selectorText(path)}, so it is NULL.${suggest(selectorText(path).slice(1), header)}`,
  );
  for (let index = options.num_header_lines; index < firstRecord - 1 && header.length > 1; index++) {
    const row = sample.row(index) as SampleRow;
    if (widthOf(row.fields) >= header.length)
      return [...warnings, `line ${row.nextLine} is as wide as a record, but is above the header, and is passed over`];
  }
  return warnings;
}

/** Spaces are data, unless the header shows that the writer puts one after each delimiter. */
function isPadded({ sample, firstRecord }: Reading): boolean {
  const names = firstRecord > 0 ? (sample.row(firstRecord - 1)?.fields.slice(1) ?? []) : [];
  const [first] = sample.content(firstRecord, 1);
  return names.length > 0 && names.every((name) => name.startsWith(' ')) && first?.fields[1]?.startsWith(' ') === true;
}

/** Without names to look for, a title is a line too narrow for the selected positions, above one that has no numbers. */
function belowHeader(reading: Reading, { options, fields }: Head): Reading {
  if (!options.header) return reading;
  const needed = fieldsNeeded(positionsOf(fields, undefined));
  // A spreadsheet pads its title with delimiters, but a header may leave its last name out.
  const isTitle = ({ fields }: SampleRow): boolean =>
    fields.length < needed || (needed > 1 && widthOf(fields) === 1 && fields.length > 2);
  const rows = reading.sample.content(Math.max(0, reading.firstRecord - 1), EXAMINED_ROWS);
  const wide = rows.find((row) => !isTitle(row));
  const header = wide?.fields.every((name) => !/^[-+\s.,]*\d[-+\d\s.,:/]*$/.test(name)) ? wide : rows[0];
  return header ? { ...reading, firstRecord: reading.sample.indexOf(header) + 1 } : reading;
}

/** A skipped line may be a title, so its width counts only where it fits the records. */
function widthOfSkippedHeader(
  line: SampleRow,
  records: readonly SampleRow[],
  positions: readonly number[],
): number | undefined {
  const width = widthOf(line.fields);
  const fits = records.length < 3 || records.some(({ fields }) => widthOf(fields) <= width && fields.length >= width);
  return fits && width > Math.max(1, ...positions) ? width : undefined;
}

/** The header is the first line with a selected name, unless a wider line below has more of them. */
function findHeader(readings: readonly Reading[], names: readonly string[], head: Head): Reading | undefined {
  let best: { reading: Reading; found: number; width: number } | undefined;
  for (let count = 1; count <= EXAMINED_ROWS && best?.found !== names.length; count++) {
    for (const reading of readings) {
      const row = reading.sample.content(Math.max(0, reading.firstRecord - 1), count)[count - 1];
      if (!row) continue;
      const present = new Set(row.fields.map((name) => wordsOf(name.replace(/^ +"(.*)"$/, '$1'))));
      const found = names.filter((name) => present.has(wordsOf(name))).length;
      const index = reading.sample.indexOf(row);
      const width = widthOf(row.fields);
      // A row of data may happen to hold the names, but it is no wider than its header.
      if (found > (best?.found ?? 0) && width > (best?.width ?? 0))
        best = { reading: { ...reading, firstRecord: index + 1 }, found, width };
    }
  }
  const rows = readings[0].sample.content(0, EXAMINED_ROWS);
  const maySeeMore = !head.final && rows.length < EXAMINED_ROWS && head.input.length < SAMPLE_BYTES / 2;
  if (best && (best.found * 2 > names.length || !maySeeMore)) return best.reading;
  if (maySeeMore || rows.length === 0) return undefined;
  const first = rows[0].fields.join(readings[0].delimiter).slice(0, 120);
  throw new PenstockError(
    `no header with the names ${names.join(', ')} is near the top of the file. Its first line is: ${first}`,
  );
}

/** Without names to look for, the delimiter is the one that splits the first rows as the SELECT expects. */
function chooseDelimiter(readings: readonly Reading[], fields: readonly Field[]): Reading {
  const [comma] = readings;
  if (readings.length === 1) return comma;
  const positions = positionsOf(fields, undefined);
  const needed = fieldsNeeded(positions);
  if (needed === 0) return comma;
  const scored = readings.flatMap((reading) => {
    const rows = reading.sample.content(Math.max(0, reading.firstRecord - 1), EXAMINED_ROWS).map((row) => row.fields);
    const wide = rows.filter((row) => row.length >= Math.max(2, needed));
    if (wide.length === 0 || (needed === 1 && wide.length < rows.length)) return [];
    const regular = Math.max(...wide.map((row) => wide.filter((other) => other.length === row.length).length));
    const plausible = wide.filter((row) => fields.every((field, index) => isPlausible(field, row[positions[index]])));
    // Tabs are seldom data, so they settle a tie.
    const score = [regular / rows.length, plausible.length / rows.length, reading.delimiter === '\t' ? 1 : 0];
    return [{ reading, score, isTyped: plausible.length > 0 && fields.some(isSpelledWithDigits) }];
  });
  const order = (left: (typeof scored)[number], right: (typeof scored)[number]): number =>
    right.score.map((value, index) => value - left.score[index]).find((difference) => difference !== 0) ?? 0;
  const [best, second] = scored.sort(order);
  if (!best) return comma;
  const mayBeOneField = needed === 1 && !best.isTyped && !',\t'.includes(best.reading.delimiter);
  if (!mayBeOneField && (!second || order(best, second) !== 0)) return best.reading;
  const rival = mayBeOneField ? comma : second.reading;
  throw new PenstockError(
    `the fields could be separated by ${JSON.stringify(best.reading.delimiter)} or by ${JSON.stringify(rival.delimiter)}. State FIELD_DELIMITER`,
  );
}

function isSpelledWithDigits({ type }: Field): boolean {
  return readsNumbers(type) || type.kind === 'date' || type.kind === 'timestamp';
}

function isPlausible(field: Field, text: string | undefined): boolean {
  if (!text?.trim() || !isSpelledWithDigits(field)) return true;
  return readsNumbers(field.type) ? /^[-+\d\s.,eE]+$/.test(text) : /^[^;|\t]*\d[^;|\t]*$/.test(text);
}
