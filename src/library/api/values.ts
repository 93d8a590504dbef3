/**
 * A SQL value, exactly. BIGINT and wider integers are `bigint`. Decimals, dates, times and JSON are
 * strings, so no digit is lost. A list is an array, a struct an object, and a map a `Map`.
 */
export type Value =
  null | boolean | number | bigint | string | Uint8Array | Value[] | Map<Value, Value> | { [name: string]: Value };

export type Row = Record<string, Value>;

export type Awaitable<Result> = Result | PromiseLike<Result>;

type NumberType = `${'' | 'U'}${'TINYINT' | 'SMALLINT' | 'INTEGER'}` | 'INT' | 'FLOAT' | 'REAL' | 'DOUBLE';
type StringType =
  | `${'VARCHAR' | 'TEXT' | 'CHAR'}${'' | `(${number})`}`
  | `${'DECIMAL' | 'NUMERIC'}${'' | `(${number})` | `(${number},${number})`}`
  | `TIMESTAMP${'' | 'TZ' | '_S' | '_MS' | '_NS'}`
  | ('DATE' | 'TIME' | 'INTERVAL' | 'UUID' | 'JSON' | 'GEOMETRY');

type OfType<Type> = Type extends NumberType
  ? number
  : Type extends `${'' | 'U'}${'BIGINT' | 'HUGEINT'}`
    ? bigint
    : Type extends StringType
      ? string
      : Type extends 'BOOLEAN' | 'BOOL'
        ? boolean
        : Type extends 'BLOB'
          ? Uint8Array
          : Type extends `${infer Element}[]`
            ? (OfType<Element> | null)[]
            : NonNullable<Value>;

/** The values of a column of a type such as `'DECIMAL(10,2)'` or `'BIGINT NOT NULL'`. */
export type ColumnValue<Type extends string> =
  Uppercase<Type> extends `${infer Plain} NOT NULL` ? OfType<Plain> : OfType<Uppercase<Type>> | null;

type Operator = ' ' | '(' | '[' | '+' | '-' | '*' | '/' | '%' | '|' | '&' | '^' | '=' | '<' | '>' | '~';
type LastCast<Text> = Text extends `${string}::${infer Rest}` ? LastCast<Rest> : Text;

type OfExpression<Text, Field> = Text extends `${string}::${string}`
  ? OfType<LastCast<Text>>
  : Text extends `${string}${Operator}${string}`
    ? NonNullable<Value>
    : Text extends `$${string}`
      ? Field
      : NonNullable<Value>;

/** The values of an expression. A cast at its end gives their type, and `NOT NULL` after that rules out null. */
export type ExpressionValue<Text extends string, Field> =
  Uppercase<Text> extends `${string} IS NOT NULL`
    ? boolean | null
    : Uppercase<Text> extends `${infer Plain} NOT NULL`
      ? OfExpression<Plain, Field>
      : OfExpression<Uppercase<Text>, Field> | null;

export type Selected<Columns extends Readonly<Record<string, string>>, Field = NonNullable<Value>> = {
  -readonly [Name in keyof Columns]: ExpressionValue<Columns[Name], Field>;
} & {};
