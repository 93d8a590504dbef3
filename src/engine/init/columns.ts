import { Batch } from '../../core/batch.ts';
import { type ColumnType, JSON_TYPE, mapType, type StructField, TEXT } from '../../core/column-type.ts';
import { PenstockError } from '../../core/errors.ts';
import type { Path, PathStep } from '../../core/field.ts';
import { type Format, Verdict } from '../../core/format.ts';
import { foldName } from '../../core/names.ts';
import { findFormat } from '../../registry.ts';
import {
  mergeProfiles,
  type Profile,
  profileKeys,
  profileTexts,
  roomyTypeOfProfile,
  widened,
} from '../stages/inferred-types.ts';
import type { Reading } from '../stages/readings.ts';
import type { Examined } from './examine.ts';
import { NOWHERE, type Sampler } from './sampler.ts';

const MOST_COLUMNS = 2000;
const NO_VALUES: Profile = [null, null, null];

export interface Column {
  readonly name: string;
  readonly type: string;
  readonly field: PathStep;
}

/** A field of one file or topic, with its declared type or else what its values have in common. */
interface Found {
  readonly name: string;
  readonly field: PathStep;
  readonly declared?: ColumnType;
  readonly profile?: Profile;
}

const selecting = (name: string, type: ColumnType, path: Path = []): Reading => ({
  name,
  type,
  expression: { kind: 'selector', path, at: NOWHERE },
});

/** A field goes by its position where its name does not tell it from the others. */
function stepsFor(names: readonly string[]): PathStep[] {
  const folded = names.map(foldName);
  return names.map((name, index) =>
    folded[index] && folded.indexOf(folded[index]) === folded.lastIndexOf(folded[index])
      ? { kind: 'name', name }
      : { kind: 'index', index: index + 1 },
  );
}

async function delimitedFields(subject: Examined, names: readonly string[], sampler: Sampler): Promise<Found[]> {
  const readings = names.map((_, index) => selecting(`text${index}`, TEXT, [{ kind: 'index', index: index + 1 }]));
  const hasComma = subject.format.options.decimal_separator === ',';
  const texts = readings.map(({ name }) => (hasComma ? `translate(${name}, ',.', '.,')` : name));
  const rows = await sampler.query<[number, ...Profile]>(subject, readings, (rows) => profileTexts(rows, texts));
  const profiles = new Map(rows.map(([place, ...profile]) => [Number(place), profile]));
  return stepsFor(names).map((field, index) => ({ name: names[index], field, profile: profiles.get(index) }));
}

async function jsonFields(subject: Examined, sampler: Sampler): Promise<Found[]> {
  const readings = [selecting('record', JSON_TYPE), selecting('texts', mapType(TEXT, TEXT))];
  const rows = await sampler.query<[string, ...Profile]>(subject, readings, profileKeys);
  return rows.map(([name, ...profile]) => ({ name, field: { kind: 'name', name }, profile }));
}

async function typedFields(subject: Examined, sampler: Sampler): Promise<Found[]> {
  const graph = await sampler.plan(subject, [selecting('record', JSON_TYPE)]);
  const [first] = await sampler.records(graph, 1);
  const columns =
    (first && (await graph.transform.columnsOf?.(first.part)))?.filter(({ position }) => position > 0) ?? [];
  return stepsFor(columns.map(({ name }) => name)).map((field, index) => {
    const { name, type, position } = columns[index];
    return { name, field: field.kind === 'index' ? { ...field, index: position } : field, declared: type };
  });
}

/** A topic's schema changes over time, so the first and the last record of each run are asked. */
async function declaredFields(subject: Examined, sampler: Sampler): Promise<Found[]> {
  const graph = await sampler.plan(subject);
  const spans = await sampler.records(graph, subject.file && 1);
  if (spans.length > 0) sampler.reportRejected(new Batch(spans));
  const fields: StructField[] = [];
  for (const { part, from, to } of spans) {
    const verdicts = part.records.verdicts.subarray(from, to);
    for (const index of new Set([verdicts.indexOf(Verdict.load), verdicts.lastIndexOf(Verdict.load)])) {
      if (index < 0) continue;
      const { raw, context } = part.original(from + index);
      fields.push(...((await graph.format.declaredFields?.(raw, context, graph.formatOptions)) ?? []));
    }
  }
  return fields.map(({ name, type }) => ({ name, field: { kind: 'name', name }, declared: type }));
}

function fieldsOf(subject: Examined, format: Format, sampler: Sampler): Promise<Found[]> {
  if (subject.names) return delimitedFields(subject, subject.names, sampler);
  if (format.container?.isTyped) return typedFields(subject, sampler);
  return format.declaredFields ? declaredFields(subject, sampler) : jsonFields(subject, sampler);
}

function merged(left: Found, right: Found): Found {
  const declared = left.declared && right.declared && widened(left.declared, right.declared);
  return { ...left, declared, profile: mergeProfiles(left.profile ?? NO_VALUES, right.profile ?? NO_VALUES) };
}

/** A column for each field that any of the subjects has, of a type that holds all its sampled values. */
export async function columnsOf(subjects: readonly Examined[], sampler: Sampler): Promise<Column[]> {
  const format = findFormat(subjects[0].format.name) as Format;
  // One record of JSON or Avro may have names that differ only by case.
  const spelled = format.survey || format.container?.isTyped ? foldName : String;
  const fields = new Map<string | number, Found>();
  for (const subject of subjects) {
    for (const found of await fieldsOf(subject, format, sampler)) {
      const key = found.field.kind === 'index' ? found.field.index : spelled(found.name);
      fields.set(key, merged(fields.get(key) ?? found, found));
    }
  }
  if (fields.size === 0) throw new PenstockError('No sampled record has fields to make columns of.');
  if (fields.size > MOST_COLUMNS)
    throw new PenstockError(
      `The sample has over ${MOST_COLUMNS} fields. To keep each record whole, select $0 into a JSON column.`,
    );

  const taken = new Set<string>();
  return Array.from(fields.values(), ({ name: written, field, declared, profile = NO_VALUES }, index) => {
    let name = written.replace(/\p{Cc}+/gu, ' ').trim() || `column_${index + 1}`;
    while (taken.has(foldName(name))) name += `_${index + 1}`;
    taken.add(foldName(name));
    const type = declared ? declared.sql.replace(/"NULL"(?=$|[,)[])/g, TEXT.sql) : roomyTypeOfProfile(profile);
    return { name, field, type };
  });
}
