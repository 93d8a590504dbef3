import { BIGINT, type ColumnType, JSON_TYPE, type StructField, structType, TEXT } from '../../core/column-type.ts';
import { Failure, StatementError } from '../../core/errors.ts';
import type { Expression } from '../../core/expression.ts';
import { type Path, selectorText } from '../../core/field.ts';
import type { FileVersion } from '../../core/files.ts';
import { foldName, matchName } from '../../core/names.ts';
import { quoteName } from '../../core/sql-text.ts';
import type { Transform } from '../../core/transform.ts';
import { fileFormatOf } from '../../sql/databend/file-format.ts';
import type { Located, Relation, Wants } from '../../sql/databend/statement.ts';
import { FILENAME, ROW_NUMBER, Values } from '../../sql/databend/values.ts';
import type { StageContext } from './execute.ts';
import { readOnce } from './read-once.ts';
import type { Reading } from './readings.ts';
import { planReadings, reading, StageFiles } from './stage-files.ts';
import { Stages } from './stages.ts';

const WHOLE: Path = [{ kind: 'index', index: 1 }];
const GROWTH = 4;

/** A reading, with its path where a file's own type is kept. */
type Column = Reading & { readonly path?: Path; readonly isHidden?: boolean };

/** What a query reads of a stage. */
export class StageRows {
  readonly readings: readonly Column[];
  private readonly located: Located;
  private readonly files: readonly FileVersion[];
  private readonly limit: number | undefined;
  private readonly context: StageContext;

  private constructor(
    located: Located,
    files: readonly FileVersion[],
    readings: Column[],
    wants: Wants,
    context: StageContext,
  ) {
    this.located = located;
    this.files = files;
    this.readings = readings;
    this.limit = wants.limit;
    this.context = context;
  }

  static async open({ origin, wants }: Relation, context: StageContext): Promise<StageRows> {
    const located = await new Stages(context).locate(origin);
    const stage = await StageFiles.open(located, context);
    const files = await stage.listFilled();
    if (files.length === 0) context.warn('no file matches');
    const declared = fileFormatOf(located.format).hasColumns ? await stage.columnsOf(files) : undefined;
    return new StageRows(located, files, columnsOf(located, wants, declared), wants, context);
  }

  /** The columns that a star leaves out. */
  get hidden(): string[] {
    return this.readings.filter(({ isHidden }) => isHidden).map(({ name }) => name);
  }

  /** Gives `take` a query for each batch. Under a limit it opens one file, and then ever more at a time. */
  async read(take: (select: string) => Promise<unknown>): Promise<void> {
    const { files, readings, context } = this;
    const planned = await planReadings(this.located, readings, context);
    const graph = { ...planned, transform: keepingTypes(planned.transform, readings) };
    const names = readings.map(({ name }) => quoteName(name));
    let wanted = this.limit ?? Number.POSITIVE_INFINITY;
    let count = this.limit === undefined ? files.length : 1;
    for (let start = 0; start < files.length && wanted > 0; start += count, count *= GROWTH) {
      const outcomes = await readOnce(
        reading(graph, files.slice(start, start + count)),
        { limit: wanted, take: async ({ query }) => void (await take(`SELECT ${names} FROM (${query})`)) },
        context,
      );
      wanted -= outcomes.reduce((sum, { loaded }) => sum + loaded, 0);
    }
  }
}

function columnsOf(
  located: Located,
  { fields, names, hasStar, all }: Wants,
  declared: readonly StructField[] | undefined,
): Column[] {
  const format = fileFormatOf(located.format);
  const values = new Values(format, located.at);
  const isDelimited = format.name === 'delimited';
  if (isDelimited && (hasStar || (all && fields.size === 0)))
    throw new StatementError('CSV and TSV have no columns to take all of. Select $1, $2 and so on.', located.at);
  const named = (declared ?? [])
    .filter(({ name }) => all || names.has(foldName(name)))
    .map(
      ({ name, type }): Column => ({
        name,
        type: stored(type),
        path: [{ kind: 'name', name }],
        expression: values.column(name),
      }),
    );
  // Where there are no columns, a star stands for the whole record.
  const starIsRecord = all && !declared && !isDelimited;
  const selected = Array.from(starIsRecord ? new Map([['$1', WHOLE], ...fields]) : fields, ([name, path]): Column => {
    const steps = path.slice(1);
    const column = { name, expression: values.selector(path), isHidden: !starIsRecord || name !== '$1' };
    if (!isDelimited && steps.length === 0) return { ...column, type: JSON_TYPE };
    const type = declared && typeAt(structType(declared), steps);
    return type ? { ...column, type: stored(type), path: steps } : { ...column, type: TEXT };
  });
  const isEmpty = named.length + selected.length === 0;
  const metadata = [FILENAME, ROW_NUMBER]
    .filter((name) => names.has(name) || (isEmpty && name === ROW_NUMBER))
    .map((name) => ({
      name: name.toUpperCase(),
      type: name === FILENAME ? TEXT : BIGINT,
      expression: values.metadata(name) as Expression,
      isHidden: true,
    }));
  return [...named, ...selected, ...metadata];
}

const stored = (type: ColumnType): ColumnType => (type.kind === 'null' ? TEXT : type);

function typeAt(type: ColumnType | undefined, [step, ...rest]: Path): ColumnType | undefined {
  if (!type || !step) return type;
  if (type.kind === 'list' && step.kind === 'index') return typeAt(type.element, rest);
  if (step.kind !== 'name') return undefined;
  if (type.kind === 'map') return typeAt(type.value, rest);
  const members = type.kind === 'struct' ? type.fields : [];
  return typeAt(
    members[
      matchName(
        members.map(({ name }) => name),
        step.name,
      )[0]
    ]?.type,
    rest,
  );
}

/** The types are the first file's. Converting another file's to them could round its values, so it is refused. */
function keepingTypes(transform: Transform, columns: readonly Column[]): Transform {
  const columnsIn = transform.columnsOf?.bind(transform);
  if (!columnsIn) return transform;
  const checked = new Set<string | undefined>();
  return {
    fields: transform.fields,
    findDamage: transform.findDamage?.bind(transform),
    async stage(batch) {
      const { part } = batch.locate(0);
      const row = checked.has(part.schema) ? undefined : structType(await columnsIn(part));
      for (const { path, type } of columns) {
        const found = path && typeAt(row, path);
        if (!found || found.kind === 'null' || found.sql === type.sql) continue;
        const problem = `${selectorText(path).slice(1)} is ${found.sql} here, and ${type.sql} in the first file`;
        throw new Failure(
          'fatal',
          `${part.read.name}: ${problem}. Load such files with COPY INTO, which converts each.`,
        );
      }
      checked.add(part.schema);
      return transform.stage(batch);
    },
  };
}
