import { type ConversionRules, unquoted } from '../../../operators/transform/convert/convert.ts';
import { freshVariable, shown } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import type { Binding } from '../../../operators/transform/select/typed-select.ts';
import {
  BOOLEAN,
  type ColumnType,
  entryType,
  isNested,
  JSON_TYPE,
  listType,
  NULL_TYPE,
  structType,
  TEXT,
} from '../../core/column-type.ts';
import type { FileColumn } from '../../core/container.ts';
import { PenstockError } from '../../core/errors.ts';
import { leftBy, type Path, type PathStep, selectorText } from '../../core/field.ts';
import type { Format } from '../../core/format.ts';
import type { JsonObject } from '../../core/json.ts';
import { matchName } from '../../core/names.ts';
import { quoteText } from '../../core/sql-text.ts';
import { Inputs } from './inputs.ts';
import { constant, converted, derive, keepingDigits } from './value.ts';

/** Selectors into the columns of a file that has its own types. */
export class TypedInputs extends Inputs {
  readonly missing = new Set<string>();
  private readonly file: readonly (FileColumn & { readonly value: Value })[];

  constructor(format: Format, options: JsonObject, columns: readonly FileColumn[]) {
    super(format, options);
    this.file = columns.map((each, column) => ({ ...each, value: this.valueOf({ column, type: each.type }) }));
  }

  /** The columns as the members of a struct, whose names must differ by more than case. */
  private get members(): TypedInputs['file'] {
    const taken = new Set<string>();
    return this.file.map((column) => {
      const name = taken.has(column.name.toLowerCase()) ? `${column.name}_${column.position}` : column.name;
      taken.add(name.toLowerCase());
      return { ...column, name };
    });
  }

  get columns(): Binding['columns'] {
    return this.members.map(({ name, value }) => ({ input: value.inputs[0], name }));
  }

  override present(path: Path): Value {
    return constant(String(this.select(path) !== undefined), BOOLEAN);
  }

  override untyped(path: Path): Value {
    const value = this.selectOrNull(path);
    return value.isUntyped ? jsonAsText(value) : value;
  }

  override typed(path: Path, type: ColumnType, rules: ConversionRules): Value {
    const value = this.selectOrNull(path);
    if (value.inputs.length === 0) return constant(`CAST(NULL AS ${type.sql})`, type);
    if (type.kind === 'list' && isJson(value.type)) return this.typed([...path, { kind: 'each' }], type, rules);
    try {
      const whole = type.kind === 'text' && isNested(value.type) ? converted(value, JSON_TYPE, rules) : undefined;
      const source = whole ?? (value.isUntyped && leafOf(type).kind === 'text' ? jsonAsText(value) : value);
      return converted(source, type, { ...rules, dropsMembers: true });
    } catch (error) {
      throw error instanceof PenstockError ? new PenstockError(`${selectorText(path)}: ${error.message}`) : error;
    }
  }

  override rescued(taken: readonly PathStep[]): Value {
    const positions = new Set(taken.flatMap((step) => (step.kind === 'index' ? [step.index] : [])));
    const left = leftBy(taken, this.file, ({ name }) => name).filter(
      ({ position }) => position > 0 && !positions.has(position),
    );
    if (left.length === 0) return constant('CAST(NULL AS JSON)', JSON_TYPE);
    const members = left.map(
      ({ name, value: { sql } }) =>
        `CASE WHEN ${sql} IS NOT NULL THEN ${quoteText(`${JSON.stringify(name)}:`)} || CAST(to_json(${sql}) AS VARCHAR) END`,
    );
    return derive(
      left.map(({ value }) => value),
      JSON_TYPE,
      { value: `CAST('{' || nullif(concat_ws(',', ${members.join(', ')}), '') || '}' AS JSON)` },
    );
  }

  override inPattern(): undefined {
    return undefined;
  }

  /** A column of nothing but NULLs may have no type, and is then like one that is missing. */
  private selectOrNull(path: Path): Value {
    const value = this.select(path);
    if (value && value.type.kind !== 'null') return value;
    if (!value) this.missing.add(selectorText(path));
    const type = path.reduce((type, step) => (step.kind === 'each' ? listType(type) : type), NULL_TYPE);
    return { ...constant(type === NULL_TYPE ? 'NULL' : `CAST(NULL AS ${type.sql})`, type), isUntyped: true };
  }

  private select(path: Path): Value | undefined {
    const { file } = this;
    const [step, ...rest] = path;
    if (file[0]?.position === 0) return follow(file[0].value, path, path);
    if (step === undefined) {
      if (file.length === 0) return undefined;
      const members = this.members.map(({ name, value }) => `${quoteText(name)}: ${value.sql}`);
      return derive(
        file.map(({ value }) => value),
        structType(this.members),
        { value: `{${members.join(', ')}}` },
      );
    }
    const column =
      step.kind === 'index' ? file.find(({ position }) => position === step.index) : memberOf(file, step, path);
    return column && follow(column.value, rest, path);
  }
}

const isJson = (type: ColumnType): boolean => type.kind === 'json' || type.sql === 'VARIANT';
const leafOf = (type: ColumnType): ColumnType => (type.kind === 'list' ? leafOf(type.element) : type);

/** What is selected from inside JSON is text, as it is from a JSON file: a string has no quotes, and `null` is NULL. */
function jsonAsText(value: Value): Value {
  if (leafOf(value.type).kind !== 'json') return value;
  const texts = (sql: string, type: ColumnType): Value => {
    if (type.kind !== 'list') return constant(`(${unquoted(sql)})`, TEXT);
    const item = freshVariable();
    const inner = texts(item, type.element);
    return constant(`list_transform(${sql}, lambda ${item}: ${inner.sql})`, listType(inner.type));
  };
  const { sql, type } = texts(value.sql, value.type);
  return { ...derive([value], type, { value: sql }), isUntyped: true };
}

function memberOf<Member extends { readonly name: string }>(
  members: readonly Member[],
  step: PathStep,
  path: Path,
): Member | undefined {
  if (step.kind !== 'name') return undefined;
  const found = matchName(
    members.map(({ name }) => name),
    step.name,
  ).map((index) => members[index]);
  if (found.length > 1)
    throw new PenstockError(`${selectorText(path)} could mean ${found.map(({ name }) => `"${name}"`).join(' or ')}.`);
  return found[0];
}

/** Takes `steps`, which are the end of `path`, into a value. `document` is the JSON that the value is a part of. */
function follow(value: Value, steps: Path, path: Path, document?: Value): Value | undefined {
  const [step, ...rest] = steps;
  const { sql, type } = value;
  if (step === undefined) return document ? { ...keepingDigits(value, document), isUntyped: true } : value;
  if (type.kind === 'null') return undefined;
  const onTo = (inner: string, innerType: ColumnType, next = rest): Value | undefined =>
    follow(derive([value], innerType, { value: inner }), next, path);

  if (type.sql === 'VARIANT') return onTo(`CAST(${sql} AS JSON)`, JSON_TYPE, [step, ...rest]);
  if (type.kind === 'json') {
    if (step.kind === 'each') {
      const fault = `CASE WHEN json_type(${sql}) NOT IN ('ARRAY', 'NULL') THEN ${shown(sql)} || ' is not an array' END`;
      const items = derive([value], listType(JSON_TYPE), { value: `TRY_CAST(${sql} AS JSON[])`, fault });
      return follow(items, steps, path, document ?? value);
    }
    const pointer =
      step.kind === 'index' ? String(step.index - 1) : step.name.replaceAll('~', '~0').replaceAll('/', '~1');
    const member = derive([value], JSON_TYPE, { value: `json_extract(${sql}, ${quoteText(`/${pointer}`)})` }, true);
    return follow(member, rest, path, document ?? value);
  }
  if (type.kind === 'struct' && step.kind === 'name') {
    const member = memberOf(type.fields, step, path);
    return member && onTo(`struct_extract(${sql}, ${quoteText(member.name)})`, member.type);
  }
  if (type.kind === 'map' && step.kind === 'name' && type.key.kind === 'text')
    return onTo(`map_extract_value(${sql}, ${quoteText(step.name)})`, type.value);
  if (type.kind === 'map' && step.kind === 'each')
    return onTo(`map_entries(${sql})`, listType(entryType(type)), [step, ...rest]);
  if (type.kind === 'list' && step.kind === 'index') return onTo(`list_extract(${sql}, ${step.index})`, type.element);
  if (type.kind === 'list' && step.kind === 'each') {
    if (rest.length === 0 && !document) return value;
    const item = freshVariable();
    const inner = follow(constant(item, type.element), rest, path, document);
    if (!inner) return undefined;
    const each = (body: string): string => `list_transform(${sql}, lambda ${item}: ${body})`;
    const fault = inner.fault(() => false);
    const conversion = { value: each(inner.sql), fault: fault && `list_any_value(${each(fault)})` };
    return { ...derive([value], listType(inner.type), conversion, inner.mayThrow), isUntyped: inner.isUntyped };
  }
  const advice = type.kind === 'list' ? ' Put [] or [1] after it.' : '';
  throw new PenstockError(
    `${selectorText(path)} selects nothing, since ${selectorText(path.slice(0, -steps.length))} is ${type.sql}.${advice}`,
  );
}
