import type { ConversionRules } from '../../../../operators/transform/convert/convert.ts';
import type { Value } from '../../../../operators/transform/select/plan.ts';
import { BIGINT, BOOLEAN, type ColumnType, DOUBLE, decimalType, NULL_TYPE, TEXT } from '../../../core/column-type.ts';
import type { Expression } from '../../../core/expression.ts';
import type { SqlEngine } from '../../../core/sql-engine.ts';
import { quoteText } from '../../../core/sql-text.ts';
import { inTurn, type Scope, type Wanted } from '../../lower/scope.ts';
import { constant, converted, derive } from '../../lower/value.ts';
import { UNKNOWN } from '../by-type.ts';
import { convertArgument } from './argument-conversion.ts';
import { failure } from './failure.ts';

const MOST_DIGITS = 38;
const CONVERTED = '"#converted"';

/** Asking DuckDB would cost a round trip for each number in a long list of VALUES. */
function literal(sql: string): Value {
  if (sql === 'NULL') return constant(sql, NULL_TYPE);
  if (sql === 'TRUE' || sql === 'FALSE') return constant(sql, BOOLEAN);
  const [whole, fraction] = sql.replace(/[-+_]/g, '').split('.') as [string, string?];
  const digits = whole.length + (fraction?.length ?? 0);
  const exact = fraction === undefined && digits <= 18 ? BIGINT : decimalType(digits, fraction?.length ?? 0);
  const type = /e/i.test(sql) || digits > MOST_DIGITS ? DOUBLE : exact;
  return constant(`CAST(${sql} AS ${type.sql})`, type);
}

/** A query has no records to reject, so a fault fails it. */
function orFail({ sql, type, fault }: Value): string {
  const reason = fault(() => true);
  if (!reason) return sql;
  // DuckDB evaluates a constant WHEN as it plans, even under TRY or in a branch that no row takes.
  if (type !== UNKNOWN) return `coalesce(CAST(${failure(reason)} AS ${type.sql}), ${sql})`;
  return `CASE WHEN ${failure(reason)} THEN NULL ELSE ${sql} END`;
}

/** Lowers one call in a query. An argument is a literal, or a `name` that is any SQL for a value of unknown type. */
export class QueryScope implements Scope {
  readonly engine: SqlEngine;
  readonly rules: ConversionRules = { pointIsDecimal: false };
  readonly pipelineName = '';
  readonly metadata = {};
  readonly isInLambda = false;
  /** A conversion from any type is long, so each is written once, outside any lambda, where DuckDB can prune it. */
  private readonly conversions: string[] = [];

  constructor(engine: SqlEngine) {
    this.engine = engine;
  }

  get inputs(): never {
    throw new Error('A query has no fields.');
  }

  withParameters(): never {
    throw new Error("A query's lambdas are DuckDB's to bind.");
  }

  async lower(expression: Expression): Promise<Value> {
    switch (expression.kind) {
      case 'name':
        return constant(expression.name, UNKNOWN);
      case 'text':
        return constant(quoteText(expression.value), TEXT);
      case 'constant':
        return literal(expression.sql);
      case 'cast': {
        const [type] = await this.engine.describe(`SELECT CAST(NULL AS ${expression.type.sql})`);
        return this.lowerAs(expression.operand, { type, rules: { explicit: true } });
      }
      case 'call': {
        const args = await inTurn(expression.args, ({ value }) => this.lower(value));
        return this.compute(`${expression.name}(${args.map(({ sql }) => sql).join(', ')})`, args);
      }
      default:
        throw new Error(`A query's function cannot be made of ${expression.kind}.`);
    }
  }

  async lowerAs(expression: Expression, { type, rules }: Wanted): Promise<Value> {
    const natural = await this.lower(expression);
    if (natural.type !== UNKNOWN && (type.kind !== 'list' || natural.type.kind !== 'text'))
      return this.shortened(converted(natural, type, { pointIsDecimal: true, ...rules }), natural.type);
    return this.shortened(convertArgument(natural, type, { ...this.rules, ...rules }), UNKNOWN);
  }

  async compute(sql: string, operands: readonly Value[]): Promise<Value> {
    return derive(operands, UNKNOWN, { value: sql });
  }

  /** The SQL for the call's result. */
  finish(result: Value): string {
    const { conversions } = this;
    const body = orFail(result);
    if (conversions.length === 0) return body;
    if (body === `${CONVERTED}.a0`) return conversions[0];
    return `list_transform([{${conversions.map((sql, index) => `a${index}: ${sql}`).join(', ')}}], lambda ${CONVERTED}: ${body})[1]`;
  }

  private shortened(value: Value, from: ColumnType): Value {
    if (value.type.kind === 'text' || (from !== UNKNOWN && from.kind !== 'text')) return value;
    return constant(`${CONVERTED}.a${this.conversions.push(orFail(value)) - 1}`, value.type);
  }
}
