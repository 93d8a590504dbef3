import { compileDatePattern, languageOf, OFFSET_REGEX } from '../../../operators/transform/convert/date-pattern.ts';
import { matches, refusing, shown } from '../../../operators/transform/convert/sql.ts';
import { type InstantType, instantAt, textToInstant } from '../../../operators/transform/convert/times.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import {
  BIGINT,
  type ColumnType,
  DATE,
  decimalType,
  isNumeric,
  TEXT,
  TIMESTAMP,
  timestampType,
} from '../../core/column-type.ts';
import { PenstockError, StatementError } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { suggest } from '../../core/names.ts';
import { quoteText } from '../../core/sql-text.ts';
import type { Scope } from './scope.ts';
import { constant, derive, forgiving, isText } from './value.ts';

/** A function that is ours, and not DuckDB's. */
interface Rewrite {
  readonly arity: readonly [least: number, most: number];
  lower(
    scope: Scope,
    args: readonly Expression[],
    call: ExpressionOfKind<'call'>,
    hint: ColumnType | undefined,
  ): Promise<Value>;
}

const CAST_NAMES =
  'boolean tinyint smallint int integer bigint hugeint float real double varchar char text date time timestamp timestamptz uuid';

function textArgument(argument: Expression, what: string): string {
  if (argument.kind !== 'text') throw new StatementError(`${what} must be a string in single quotes.`, argument.at);
  return argument.value;
}

function castTo(name: string): Rewrite {
  return {
    arity: [1, 1],
    lower: (scope, [operand], { at }) =>
      scope.lower({ kind: 'cast', operand, type: { sql: name }, lenient: false, at }),
  };
}

/** The column's own precision, so that nanoseconds are not lost on the way to it. */
function timestampFor(hint: ColumnType | undefined): InstantType {
  return hint?.kind === 'timestamp' ? hint : TIMESTAMP;
}

async function inPattern(
  scope: Scope,
  [operand, patternText, language]: readonly Expression[],
  type: InstantType,
): Promise<Value> {
  const text = textArgument(patternText, 'A date pattern');
  const stated = language && textArgument(language, "A pattern's language").toLowerCase();
  if (stated && stated !== 'java' && stated !== 'sql')
    throw new StatementError("A pattern's language is 'java' or 'sql'.", language.at);
  const pattern = compileDatePattern(text, stated === 'java' || stated === 'sql' ? stated : languageOf(text));
  const fast = operand.kind === 'selector' ? scope.inputs.inPattern(operand.path, type, pattern) : undefined;
  if (fast) return fast;
  const value = await scope.lowerAs(operand, { type: TEXT });
  return derive([value], type, textToInstant(value.sql, type, { pattern, orIso: false, truncates: true }));
}

/** A count of units since 1970, each 10^`digits` nanoseconds long. */
async function sinceEpoch(scope: Scope, operand: Expression, digits: number, type: InstantType): Promise<Value> {
  // Seconds often have a fraction. Reading the finer units as integers is much faster.
  const count = await scope.lowerAs(operand, { type: digits === 9 ? decimalType(28, 9) : BIGINT });
  const nanoseconds = (value: string): string =>
    digits === 9
      ? `CAST(CAST(${value} AS DECIMAL(38,9)) * 1000000000 AS HUGEINT)`
      : `CAST(${value} AS HUGEINT) * ${10 ** digits}`;
  return derive(
    [count],
    type,
    refusing(
      count.sql,
      (value) => instantAt(nanoseconds(value), type, true),
      `is outside the range of ${type.sql}. Is it in another unit?`,
    ),
  );
}

/** The result depends on whether the operand is an instant or a time on some clock, so text must not leave that open. */
async function atTimeZone(scope: Scope, [zone, operand]: readonly Expression[]): Promise<Value> {
  const pattern = operand.kind === 'call' ? operand.args[1]?.value : undefined;
  const hasOffset = pattern?.kind !== 'text' || /[XxZz]|OF/.test(pattern.value);
  const isInstant = operand.kind === 'call' && operand.name.endsWith('to_timestamp') && hasOffset;
  let time = await scope.lower(operand, isInstant ? timestampType(6, true) : undefined);
  if (isText(time)) {
    const why = "' has an offset. Cast it to TIMESTAMPTZ for AT TIME ZONE'";
    const fault = `CASE WHEN ${matches(time.sql, `(?i).*:\\d\\d.*?(${OFFSET_REGEX})\\s*`)} THEN ${shown(time.sql)} || ${why} END`;
    const local = await scope.lowerAs(operand, { type: TIMESTAMP });
    time = derive([time, local], TIMESTAMP, { value: local.sql, fault });
  }
  const name = await scope.lowerAs(zone, { type: TEXT });
  return scope.compute(`timezone(${name.sql}, ${time.sql})`, [name, time]);
}

function epochIn(digits: number): Rewrite {
  return {
    arity: [1, 1],
    lower: (scope, [operand], _, hint) => sinceEpoch(scope, operand, digits, timestampFor(hint)),
  };
}

export const REWRITES: ReadonlyMap<string, Rewrite> = new Map<string, Rewrite>([
  ...CAST_NAMES.split(' ').map((name) => [name, castTo(name)] as const),
  ['seconds_to_timestamp', epochIn(9)],
  ['millis_to_timestamp', epochIn(6)],
  ['micros_to_timestamp', epochIn(3)],
  ['nanos_to_timestamp', epochIn(0)],
  [
    'try',
    {
      arity: [1, 1],
      async lower(scope, [operand], _, hint) {
        const value = forgiving(await (hint ? scope.lowerAs(operand, { type: hint }) : scope.lower(operand)));
        return { ...(await scope.compute(`TRY(${value.sql})`, [value])), mayThrow: false };
      },
    },
  ],
  ['timezone', { arity: [2, 2], lower: atTimeZone }],
  [
    'decimal',
    {
      arity: [3, 3],
      lower(scope, [operand, ...sizes], { at }) {
        const [precision, scale] = sizes.map((size) => (size.kind === 'constant' ? Number(size.sql) : Number.NaN));
        if (Number.isNaN(precision + scale))
          throw new PenstockError('Write DECIMAL(value, precision, scale), with the last two as numbers.');
        return scope.lower({ kind: 'cast', operand, type: decimalType(precision, scale), lenient: false, at });
      },
    },
  ],
  [
    'to_date',
    {
      arity: [1, 3],
      lower: (scope, args) =>
        args.length > 1
          ? inPattern(scope, args, DATE)
          : scope.lowerAs(args[0], { type: DATE, rules: { explicit: true } }),
    },
  ],
  [
    'to_timestamp',
    {
      arity: [1, 3],
      async lower(scope, args, { at }, hint) {
        const type = timestampFor(hint);
        if (args.length > 1) return inPattern(scope, args, type);
        const [operand] = args;
        const natural = await scope.lower(operand);
        if (isNumeric(natural.type)) return sinceEpoch(scope, operand, 9, type);
        if (natural.type.kind !== 'text') return scope.lowerAs(operand, { type });
        const call = (name: string, ...values: Expression[]): Expression => ({
          kind: 'call',
          name,
          args: values.map((value) => ({ value })),
          at,
        });
        const isNumber = call('regexp_full_match', operand, {
          kind: 'text',
          value: String.raw`\s*-?\d+(\.\d+)?([eE][-+]?\d+)?\s*`,
          at,
        });
        return scope.lowerAs(call('if', isNumber, call('seconds_to_timestamp', operand), operand), { type });
      },
    },
  ],
  [
    'metadata',
    {
      arity: [1, 2],
      async lower(scope, [argument, name]) {
        const key = textArgument(argument, "METADATA's key").toLowerCase();
        if (key === 'pipeline_name') return constant(`CAST(${quoteText(scope.pipelineName)} AS VARCHAR)`, TEXT);
        const declared = name ? `${key}:` : key;
        if (Object.hasOwn(scope.metadata, declared)) {
          return scope.inputs.metadata(
            declared + (name ? textArgument(name, "METADATA's name") : ''),
            scope.metadata[declared],
          );
        }
        const keys = Object.keys(scope.metadata).map((each) => each.replace(/:$/, ''));
        if (keys.includes(key))
          throw new StatementError(
            `METADATA('${key}') takes ${name ? 'no second argument' : 'a name as its second argument'}.`,
            argument.at,
          );
        throw new StatementError(
          `This source has no metadata '${key}'.${suggest(key, [...keys, 'pipeline_name'])}`,
          argument.at,
        );
      },
    },
  ],
]);
