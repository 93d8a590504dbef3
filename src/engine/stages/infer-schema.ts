import { BIGINT, BOOLEAN, type ColumnType, JSON_TYPE, mapType, TEXT } from '../../core/column-type.ts';
import { PenstockError } from '../../core/errors.ts';
import type { FileVersion } from '../../core/files.ts';
import type { Json } from '../../core/json.ts';
import { fileFormatOf } from '../../sql/databend/file-format.ts';
import { checked } from '../../sql/databend/settings.ts';
import type { Located, Origin } from '../../sql/databend/statement.ts';
import type { StageContext } from './execute.ts';
import { mergeProfiles, type Profile, profileKeys, profileTexts, typeOfProfile, widened } from './inferred-types.ts';
import type { SmallTable } from './list.ts';
import { readOnce } from './read-once.ts';
import type { Reading } from './readings.ts';
import { planReadings, reading, StageFiles, wholeRecord } from './stage-files.ts';
import { Stages } from './stages.ts';

const COLUMNS = Object.entries({
  column_name: TEXT,
  type: TEXT,
  nullable: BOOLEAN,
  filenames: TEXT,
  order_id: BIGINT,
}).map(([name, type]) => ({ name, type }));
/** The second is Databend's own spelling. */
const LIMITS = { max_file_count: 'count', max_records_pre_file: 'count' } as const;

interface Sampling {
  readonly located: Located;
  readonly file: FileVersion;
  readonly limit: number | undefined;
  readonly context: StageContext;
}

export async function inferSchema(origin: Origin, context: StageContext): Promise<SmallTable> {
  const entries = Object.entries(origin.settings);
  const limits = checked(
    'infer_schema',
    Object.fromEntries(entries.filter(([name]) => name.startsWith('max_'))),
    LIMITS,
  );
  const settings = Object.fromEntries(entries.filter(([name]) => !name.startsWith('max_')));
  const located = await new Stages(context).locate({ ...origin, settings });
  const format = fileFormatOf(located.format);
  if (format.name === 'avro') throw new PenstockError('infer_schema reads Parquet, ORC, CSV, TSV and NDJSON.');
  const stage = await StageFiles.open(located, context);
  const files = (await stage.listFilled()).slice(0, limits.max_file_count || undefined);
  if (files.length === 0) context.warn('no file matches');

  const declared = new Map<string, ColumnType>();
  const profiles = new Map<string, Profile>();
  for (const file of files) {
    if (format.hasColumns) {
      for (const { name, type } of (await stage.columnsOf([file])) ?? [])
        declared.set(name, widened(declared.get(name) ?? type, type));
      continue;
    }
    const sampling = { located, file, limit: limits.max_records_pre_file || undefined, context };
    for (const [name, ...profile] of await (format.name === 'json' ? profileJson : profileDelimited)(sampling))
      profiles.set(name, mergeProfiles(profiles.get(name) ?? profile, profile));
  }
  const types = [
    ...Array.from(declared, ([name, type]) => [name, type.sql]),
    ...Array.from(profiles, ([name, profile]) => [name, typeOfProfile(profile)]),
  ];
  const filenames = files.map((file) => stage.nameOf(file)).join(', ');
  return { columns: COLUMNS, rows: types.map(([name, type], index) => [name, type, true, filenames, index]) };
}

/** The rows of `select` over each batch of a file's records. */
async function sample<Row extends readonly Json[]>(
  { located, file, limit, context }: Sampling,
  readings: readonly Reading[],
  select: (batch: string) => string,
  width?: number,
): Promise<Row[]> {
  const batches: Json[][][] = [];
  let wanted = limit ?? Number.POSITIVE_INFINITY;
  const take = async ({ query }: { readonly query: string }, count: number): Promise<void> => {
    batches.push(await context.engine.warehouse.query(select(`(${query}${count > wanted ? ` LIMIT ${wanted}` : ''})`)));
    wanted -= count;
  };
  await readOnce(reading(await planReadings(located, readings, context, width), [file]), { limit, take }, context);
  return batches.flat() as unknown as Row[];
}

function profileJson(sampling: Sampling): Promise<[string, ...Profile][]> {
  const { located } = sampling;
  return sample(
    sampling,
    [wholeRecord(located, JSON_TYPE), wholeRecord(located, mapType(TEXT, TEXT), 'texts')],
    profileKeys,
  );
}

async function profileDelimited(sampling: Sampling): Promise<[string, ...Profile][]> {
  const { format, at } = sampling.located;
  const { options } = fileFormatOf(format);
  const withFormat = (changes: Located['format']): Sampling => ({
    ...sampling,
    located: { ...sampling.located, format: { ...format, empty_field_as: 'null', ...changes } },
  });
  const fields = (count: number, kind: 'selector' | 'present'): Reading[] =>
    Array.from({ length: count }, (_, index) => ({
      name: `${kind}${index}`,
      type: TEXT,
      expression: { kind, path: [{ kind: 'index', index: index + 1 }], at },
    }));
  const listOf = (readings: readonly Reading[]): string => `[${readings.map(({ name }) => name)}]`;

  // The first line has no more fields than delimiters, plus one. Reading that many shows how many it has.
  const first = { ...withFormat({ skip_header: 0 }), limit: 1 };
  const [line] = await sample<[string]>(
    first,
    [wholeRecord(first.located, TEXT)],
    (batch) => `SELECT record FROM ${batch}`,
  );
  if (!line) return [];
  const most = line[0].split(String(options.field_delimiter)).length;
  const [values, flags] = [fields(most, 'selector'), fields(most, 'present')];
  const [[header, presence]] = await sample<[(string | null)[], string[]]>(
    first,
    [...values, ...flags],
    (batch) => `SELECT ${listOf(values)}, ${listOf(flags)} FROM ${batch}`,
  );
  const readings = values.slice(0, presence.lastIndexOf('true') + 1);
  const names: string[] = [];
  for (const index of readings.keys()) {
    const name = (options.num_header_lines ? header[index] : undefined) || `column_${index + 1}`;
    names.push(names.includes(name) ? `${name}_${index + 1}` : name);
  }
  const profiles = await sample<[number, ...Profile]>(
    withFormat({}),
    readings,
    (batch) =>
      profileTexts(
        batch,
        readings.map(({ name }) => name),
      ),
    readings.length,
  );
  return [
    ...names.map((name): [string, ...Profile] => [name, null, null, null]),
    ...profiles.map(([place, ...profile]): [string, ...Profile] => [names[place], ...profile]),
  ];
}
