// DuckDB makes the JSON, on all its threads, from SQL that is written here. Its own `to_json` is used only
// for strings: it writes NaN bare, widens a FLOAT, and passes the numbers inside a JSON value through a double.
import { type ColumnType, isNested, type TypeOfKind } from '../../../src/core/column-type.ts';
import { quoteName, quoteText } from '../../../src/core/sql-text.ts';
import { Refusal, type RowFormat } from './row-format.ts';
import { slicesOf, textIn } from './vectors.ts';

export const jsonFormat: RowFormat = {
  columnsOf: async () => undefined,

  async encoderFor(_, columns) {
    const needsCheck = columns.some(({ type }) => holdsJson(type));
    return {
      select: [objectOf(columns.map(({ name, type }) => [name, jsonOf(quoteName(name), type)]))],
      bind([vector]) {
        const valueAt = slicesOf(vector);
        if (!needsCheck) return valueAt;
        return (row) => {
          const value = valueAt(row);
          checkJson(textIn(value));
          return value;
        };
      },
    };
  },
};

/** SQL for a value as JSON text. `depth` keeps the names of nested lambdas apart. */
export function jsonOf(sql: string, type: ColumnType, depth = 0): string {
  if (isNested(type)) return `CASE WHEN ${sql} IS NULL THEN 'null' ELSE ${nestedJson(sql, type, depth)} END`;
  return `coalesce(${scalarJson(sql, type)}, 'null')`;
}

/** SQL for the text of a value that is not nested, or NULL. Dates and times are in ISO 8601. */
export function textOf(sql: string, type: ColumnType): string {
  const text = `CAST(${sql} AS VARCHAR)`;
  if (type.kind === 'blob') return `to_base64(${sql})`;
  // With no room for a whole part, a decimal is spelled .5.
  if (type.kind === 'decimal' && type.scale === type.precision) return `replace(${text}, '.', '0.')`;
  if (type.kind !== 'date' && type.kind !== 'timestamp') return text;
  const isZoned = type.kind === 'timestamp' && type.zoned;
  const iso = (spelled: string): string =>
    `replace(${isZoned ? `replace(${spelled}, '+00', 'Z')` : spelled}, ' ', 'T')`;
  if (type.kind === 'timestamp' && type.digits === 9) return iso(text);
  const farYear = `printf('%+07d', year(CAST(${sql} AS ${type.kind}))) || ${iso(`regexp_replace(${text}, '^\\d+| \\(BC\\)', '', 'g')`)}`;
  const isNear = `${sql} >= '0001-01-01' AND ${sql} < '10000-01-01'`;
  return `CASE WHEN (${isNear}) OR NOT isfinite(${sql}) THEN ${iso(text)} ELSE ${farYear} END`;
}

function scalarJson(sql: string, type: ColumnType): string {
  const text = textOf(sql, type);
  switch (type.kind) {
    case 'float':
      return `CASE WHEN isfinite(${sql}) THEN ${text} WHEN isnan(${sql}) THEN '"NaN"' WHEN ${sql} > 0 THEN '"Infinity"' WHEN ${sql} < 0 THEN '"-Infinity"' END`;
    case 'date':
    case 'time':
    case 'timestamp':
    case 'blob':
      return `'"' || ${text} || '"'`;
    case 'text':
    case 'other':
      return stringOf(text);
    default:
      return text;
  }
}

function nestedJson(sql: string, type: TypeOfKind<'list' | 'struct' | 'map'>, depth: number): string {
  const each = `"#each${depth}"`;
  const inner = (value: string, of: ColumnType): string => jsonOf(value, of, depth + 1);
  const joined = (list: string, item: string): string =>
    `array_to_string(list_transform(${list}, lambda ${each}: ${item}), ',')`;
  if (type.kind === 'list') return `concat('[', ${joined(sql, inner(each, type.element))}, ']')`;
  if (type.kind === 'map') {
    const [key, value] = [1, 2].map((position) => `struct_extract_at(${each}, ${position})`);
    const name = stringOf(isNested(type.key) ? inner(key, type.key) : textOf(key, type.key));
    return `concat('{', ${joined(`map_entries(${sql})`, `concat(${name}, ':', ${inner(value, type.value)})`)}, '}')`;
  }
  const members = type.fields.map(
    (field, index) => [field.name, inner(`struct_extract_at(${sql}, ${index + 1})`, field.type)] as const,
  );
  const isTuple = type.fields[0]?.name === '';
  return isTuple ? `concat('[', concat_ws(',', ${members.map(([, json]) => json)}), ']')` : objectOf(members);
}

function objectOf(members: readonly (readonly [name: string, json: string])[]): string {
  if (members.length === 0) return "'{}'";
  const pieces = members.map(
    ([name, json], index) => `${quoteText(`${index ? ',' : '{'}${JSON.stringify(name)}:`)}, ${json}`,
  );
  return `concat(${pieces.join(', ')}, '}')`;
}

const stringOf = (text: string): string => `CAST(to_json(${text}) AS VARCHAR)`;

function holdsJson(type: ColumnType): boolean {
  if (type.kind === 'struct') return type.fields.some((field) => holdsJson(field.type));
  return type.kind === 'list'
    ? holdsJson(type.element)
    : type.kind === 'map'
      ? holdsJson(type.value)
      : type.kind === 'json';
}

/** DuckDB's JSON type takes what other parsers refuse. */
function checkJson(text: string): void {
  try {
    JSON.parse(text);
  } catch {
    throw new Refusal('a JSON value has NaN, Infinity or a trailing comma, which JSON does not allow');
  }
}
