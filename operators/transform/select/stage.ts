import type { Batch } from '../../../src/core/batch.ts';
import { BYTE, INTEGER, TEXT } from '../../../src/core/column-type.ts';
import { storageOf } from '../../../src/core/field.ts';
import type { Part } from '../../../src/core/part.ts';
import { recordNumbers } from '../../../src/core/record-numbers.ts';
import {
  fileColumnName,
  ROW_NUMBER,
  type SqlEngine,
  type Staged,
  type StagedColumn,
  type StagedValues,
} from '../../../src/core/sql-engine.ts';
import type { Vector } from '../../../src/core/vector.ts';
import { hasDecimalComma } from '../../extract/delimited/conventions.ts';
import { type Converted, Declined } from './declined.ts';
import { DECIMAL_COMMA, faultName, type Input, POSITION, STREAM, valueName } from './plan.ts';
import { withSoundValues } from './sound-values.ts';

export const SPAN = '"#span"';
export const VERDICT = '"#verdict"';

export interface StagedInputs extends Staged {
  hasDeclined(input: Input): boolean;
  hasNull(input: Input): boolean;
  /** The same rows with at least these inputs. Each column costs a query time, whether or not it reads it. */
  narrowed(wanted: readonly Input[]): Promise<Staged>;
}

function metadataOf(part: Part, key: string): StagedValues {
  if (key === STREAM) return part.read.streamId;
  if (key === POSITION) return recordNumbers(part.records.count, (row) => part.positionOf(row));
  if (key !== DECIMAL_COMMA) return part.metadata(key);
  return hasDecimalComma(part.original(0).context) ? ',' : null;
}

const declines = (spans: Batch['spans'], field: number): boolean =>
  spans.some(({ part }) => part.records.fields[field]?.declined);

/** For the inputs that have had a value declined. */
const converters = new WeakMap<Input, Declined>();

/** A narrowed relation keeps all that were ever wanted, so that the engine sees few lists of types for a pipeline. */
const everWanted = new WeakSet<Input>();

/** What is staged for an input, and the items of a SELECT that give its value and fault. */
interface Piece {
  readonly columns: StagedColumn[];
  readonly items: string[];
}

async function convertDeclined(
  engine: SqlEngine,
  inputs: readonly Input[],
  { spans }: Batch,
): Promise<Map<Input, Converted>> {
  const converted = new Map<Input, Converted>();
  for (const [index, input] of inputs.entries()) {
    if (!('field' in input && input.convertDeclined) || input.field.storage || !declines(spans, index)) continue;
    const converter = converters.get(input) ?? new Declined(input.type, input.convertDeclined);
    converters.set(input, converter);
    converted.set(input, await converter.convertIn(engine, spans, index));
  }
  return converted;
}

/**
 * Stages a batch as a relation with each input's value and fault. The fields come first in `inputs`.
 * `file` has the rows of the batch's encoded groups.
 */
export async function stageInputs(
  engine: SqlEngine,
  inputs: readonly Input[],
  batch: Batch,
  file?: readonly Uint8Array[],
): Promise<StagedInputs> {
  const { spans } = batch;
  const converted = await convertDeclined(engine, inputs, batch);
  const convertedInPlace = new Set<Input>();
  const fromParts =
    (pick: (part: Part) => StagedValues): StagedColumn['values'] =>
    (run) => [pick(spans[run].part), spans[run].from];
  const fromBatch =
    (vector: Vector | undefined): StagedColumn['values'] =>
    (run) => [vector ?? null, batch.firstRows[run]];
  const common: Piece = {
    columns: [
      { name: 'span', storage: INTEGER, values: (run) => [run, 0] },
      { name: 'verdict', storage: BYTE, values: fromBatch({ data: batch.verdicts }) },
    ],
    items: [ROW_NUMBER, `span AS ${SPAN}`, `verdict AS ${VERDICT}`],
  };
  const pieces = inputs.map((): Piece => ({ columns: [], items: [] }));

  inputs.forEach((input, index) => {
    const { columns, items } = pieces[index];
    const name = `value${index}`;
    if ('metadata' in input) {
      const isText = input.type.kind === 'text';
      const values = spans.map(({ part, from, to }) => (from < to ? metadataOf(part, input.metadata) : null));
      columns.push({
        name,
        storage: isText ? TEXT : storageOf(input.type),
        values: (run) => [values[run], spans[run].from],
      });
      items.push(`${name} AS ${valueName(input)}`);
      return;
    }
    if ('column' in input) {
      const values = fromParts((part) => part.records.fields[input.column].values);
      if (!file) columns.push({ name, storage: input.type, values });
      items.push(`${file ? withSoundValues(fileColumnName(input.column), input.type) : name} AS ${valueName(input)}`);
    }
    if (!('field' in input)) return;
    const storage = input.field.storage ?? storageOf(input.field.type);
    const value = storage.sql === input.type.sql ? name : `CAST(${name} AS ${input.type.sql})`;
    columns.push({ name, storage, values: fromParts((part) => part.records.fields[index].values) });
    // Nested values seldom repeat, so what is declined of them is converted in the batch's own queries.
    if (input.field.storage && input.convertDeclined && declines(spans, index)) {
      const text = `declined${index}`;
      const strict = input.convertDeclined(text);
      convertedInPlace.add(input);
      columns.push({
        name: text,
        storage: TEXT,
        values: fromParts((part) => part.records.fields[index].declined ?? null),
      });
      items.push(
        `CASE WHEN ${text} IS NULL THEN ${value} ELSE ${strict.value} END AS ${valueName(input)}`,
        `CASE WHEN ${text} IS NOT NULL THEN ${strict.fault ?? 'CAST(NULL AS VARCHAR)'} END AS ${faultName(input)}`,
      );
      return;
    }
    const own = converted.get(input);
    // Also for those that have declined before, so that the engine sees few lists of types for a pipeline.
    if (converted.size > 0 && converters.has(input)) {
      columns.push(
        { name: `converted${index}`, storage: input.type, values: fromBatch(own?.values) },
        { name: `fault${index}`, storage: TEXT, values: fromBatch(own?.faults) },
      );
    }
    items.push(`${own ? `coalesce(${value}, converted${index})` : value} AS ${valueName(input)}`);
    if (input.convertDeclined) items.push(`${own ? `fault${index}` : 'CAST(NULL AS VARCHAR)'} AS ${faultName(input)}`);
  });

  const stage = async (chosen: readonly Piece[]): Promise<Staged> => {
    const columns = [common, ...chosen].flatMap(({ columns }) => columns);
    const items = [common, ...chosen].flatMap(({ items }) => items);
    const staged = await (file
      ? stageBesideFile(engine, columns, batch, file)
      : engine.stage(columns, batch.firstRows));
    return { relation: `(SELECT ${items.join(', ')} FROM ${staged.relation})`, release: () => staged.release() };
  };
  const whole = await stage(pieces);
  return {
    ...whole,
    async narrowed(wanted) {
      for (const input of wanted) everWanted.add(input);
      const chosen = pieces.filter((_, index) => everWanted.has(inputs[index]));
      return file || chosen.length === pieces.length ? { ...whole, release: () => {} } : stage(chosen);
    },
    hasDeclined: (input) => converted.has(input) || convertedInPlace.has(input),
    hasNull(input) {
      if (!('field' in input) && !('column' in input)) return true;
      const index = 'column' in input ? input.column : inputs.indexOf(input);
      return spans.some(
        ({ part }) => part.encoded?.withNulls.includes(index) ?? part.records.fields[index]?.values.nulls,
      );
    },
  };
}

/** The file has all of each span's group. The rows round a span are staged too, as NULL, so that nothing takes them. */
async function stageBesideFile(
  engine: SqlEngine,
  columns: readonly StagedColumn[],
  batch: Batch,
  file: readonly Uint8Array[],
): Promise<Staged> {
  const fileRows = [0];
  for (const { part, from, to } of batch.spans) {
    const start = fileRows[fileRows.length - 1];
    fileRows.push(...(from < to ? [from, to, part.records.count] : [0, 0, 0]).map((row) => start + row));
  }
  const inSpans = (column: StagedColumn): StagedColumn => ({
    ...column,
    values: (run) => (run % 3 === 1 ? column.values((run - 1) / 3) : [null, 0]),
  });
  const shift: StagedColumn = {
    name: 'shift',
    storage: INTEGER,
    values: (span) => [fileRows[span * 3 + 1] - batch.firstRows[span], 0],
  };
  const staged = await engine.stage([...columns, shift].map(inSpans), fileRows, file);
  // The reader skips the rows before and after the batch, which are most of a large group that is taken in pieces.
  const [first, end] = [fileRows[1], fileRows[fileRows.length - 2]];
  const range =
    end - first < fileRows[fileRows.length - 1] ? ` WHERE ${ROW_NUMBER} BETWEEN ${first} AND ${end - 1}` : '';
  return {
    ...staged,
    relation: `(SELECT * REPLACE (${ROW_NUMBER} - shift AS ${ROW_NUMBER}) FROM ${staged.relation}${range})`,
  };
}
