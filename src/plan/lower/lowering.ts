import type { ConversionRules } from '../../../operators/transform/convert/convert.ts';
import { faultName, type Output, type Value, valueName } from '../../../operators/transform/select/plan.ts';
import { BOOLEAN, type ColumnType, NULL_TYPE, readsNumbers, TEXT } from '../../core/column-type.ts';
import {
  isTransient,
  type Location,
  messageOf,
  PenstockError,
  StatementError,
  UnknownName,
} from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { suggest } from '../../core/names.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import { quoteText } from '../../core/sql-text.ts';
import { withLengths } from '../../core/text-lengths.ts';
import { lowerArithmetic, lowerExactQuotient, lowerSign } from './arithmetic.ts';
import { lowerCall, lowerForm } from './calls.ts';
import { asChoice, lowerChoice } from './choices.ts';
import { COMPARISONS, lowerComparison, lowerIn } from './comparisons.ts';
import { lowerExplode } from './explode.ts';
import type { Inputs } from './inputs.ts';
import { lowerLogic, lowerNot } from './logic.ts';
import type { Environment, Scope, Wanted } from './scope.ts';
import { constant, converted, derive, faultless, forgiving, isText } from './value.ts';

const KEYWORD_FUNCTIONS = ['current_date', 'current_time', 'current_timestamp', 'localtime', 'localtimestamp'];

export const ONLY_IN_ROLLUP =
  'An aggregate needs GROUP BY, and only these can be merged batch by batch: count, sum, min, max, avg, and first and last by time.';

class MisplacedAggregate extends PenstockError {}

/** Gives an error that has no place the place of the expression being lowered. */
export async function located<Result>(at: Location, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof MisplacedAggregate) throw new UnknownName(error.message, at);
    throw error instanceof PenstockError && !(error instanceof StatementError) && !isTransient(error)
      ? new StatementError(error.message, at)
      : error;
  }
}

/** Lowers expressions to DuckDB's SQL, with every conversion made strict. */
export class Lowering implements Scope {
  readonly engine: SqlEngine;
  readonly inputs: Inputs;
  readonly rules: ConversionRules;
  readonly pipelineName: string;
  readonly metadata: Readonly<Record<string, ColumnType>>;
  readonly taken: Environment['taken'];
  readonly describeTable: Environment['describeTable'];
  /** What names mean, in lower case: a lambda's parameters, each `alias.column` of a join, and in WHERE the block's columns. */
  private readonly names: ReadonlyMap<string, Value>;
  private readonly parameters: readonly Value[];
  /** An operand is looked at before its type is chosen, which would double the work at every level. */
  private readonly lowered = new Map<Expression, Map<string | undefined, Promise<Value>>>();

  constructor(
    environment: Environment,
    names: ReadonlyMap<string, Value> = new Map(),
    parameters: readonly Value[] = [],
  ) {
    this.engine = environment.engine;
    this.inputs = environment.inputs;
    this.rules = environment.rules;
    this.pipelineName = environment.pipelineName;
    this.metadata = environment.metadata;
    this.taken = environment.taken;
    this.describeTable = environment.describeTable;
    this.names = names;
    this.parameters = parameters;
  }

  get isInLambda(): boolean {
    return this.parameters.length > 0;
  }

  withParameters(parameters: ReadonlyMap<string, Value>): Scope {
    return new Lowering(this, new Map([...this.names, ...parameters]), [...this.parameters, ...parameters.values()]);
  }

  lower(expression: Expression, hint?: ColumnType): Promise<Value> {
    const byHint = this.lowered.get(expression) ?? new Map<string | undefined, Promise<Value>>();
    const value = byHint.get(hint?.sql) ?? located(expression.at, () => this.lowerAnew(expression, hint));
    this.lowered.set(expression, byHint.set(hint?.sql, value));
    return value;
  }

  lowerAs(expression: Expression, wanted: Wanted): Promise<Value> {
    return located(expression.at, async () => {
      const rules = { ...this.rules, ...wanted.rules };
      if (expression.kind === 'selector') return this.inputs.typed(expression.path, wanted.type, rules);
      const choice = asChoice(expression);
      if (choice) return lowerChoice(this, choice, wanted);
      const quotient = expression.kind === 'binary' ? await lowerExactQuotient(this, expression, wanted) : undefined;
      if (quotient) return quotient;
      const natural = await this.lower(expression, wanted.type);
      // The pipeline's own text is not spelled as its input is.
      if (expression.kind === 'text' || expression.kind === 'constant') {
        return this.checkConstant(converted(natural, wanted.type, { pointIsDecimal: true, ...wanted.rules }));
      }
      return converted(
        isText(natural) && readsNumbers(wanted.type) ? this.inputs.unlessAmbiguous(natural, rules) : natural,
        wanted.type,
        rules,
      );
    });
  }

  async compute(sql: string, operands: readonly Value[]): Promise<Value> {
    const [type] = await this.describe(sql, operands);
    if (await this.isNullForMissing(sql, operands)) return { ...constant('NULL', NULL_TYPE), isUntyped: true };
    const floats = operands
      .filter((operand) => operand.type.kind === 'float')
      .map((operand) => ` AND coalesce(isfinite(${operand.sql}), true)`);
    const fault =
      type.kind === 'float'
        ? `CASE WHEN NOT isfinite(${sql})${floats.join('')} THEN 'the result is not a finite number' END`
        : undefined;
    return derive(operands, type, { value: sql, fault }, true);
  }

  /** Whether TRY takes the value, which it does unless a function in it is volatile. */
  async canTry(value: Value): Promise<boolean> {
    if (!value.mayThrow) return true;
    return this.describe(`TRY(${value.sql})`, [value]).then(
      () => true,
      () => false,
    );
  }

  /** DuckDB would guess the type of a function of a field that a file lacks, and its guess may not fit the column. */
  private async isNullForMissing(sql: string, operands: readonly Value[]): Promise<boolean> {
    const isMissing = ({ type, isUntyped }: Value): boolean => type.kind === 'null' && isUntyped === true;
    const isConstant = ({ inputs, mayThrow, fault }: Value): boolean =>
      inputs.length === 0 && !mayThrow && !fault(() => true);
    if (this.isInLambda || !operands.some(isMissing) || !operands.every(isConstant)) return false;
    return (await this.engine.query(`SELECT (${sql}) IS NULL`))[0][0] === true;
  }

  private async lowerAnew(expression: Expression, hint: ColumnType | undefined): Promise<Value> {
    const choice = asChoice(expression);
    if (choice) return lowerChoice(this, choice, undefined, hint);
    switch (expression.kind) {
      case 'selector':
        return this.inputs.untyped(expression.path, this.rules);
      case 'present':
        return this.inputs.present(expression.path);
      case 'fault':
        return derive([], NULL_TYPE, { value: 'NULL', fault: quoteText(expression.message) });
      case 'default':
        throw new UnknownName('DEFAULT can only be part of the value for a column.', expression.at);
      case 'text':
        return constant(quoteText(expression.value), TEXT);
      case 'constant':
        return this.lowerConstant(expression.sql);
      case 'name':
        return this.lowerName(expression);
      case 'cast':
        return this.lowerCast(expression);
      case 'binary':
        if (expression.operator === 'AND' || expression.operator === 'OR') return lowerLogic(this, expression);
        return COMPARISONS.includes(expression.operator)
          ? lowerComparison(this, expression)
          : lowerArithmetic(this, expression, hint);
      case 'unary':
        return expression.operator === 'NOT' ? lowerNot(this, expression.operand) : lowerSign(this, expression, hint);
      case 'in':
        return lowerIn(this, expression);
      case 'call':
        if (expression.aggregation) throw new UnknownName(ONLY_IN_ROLLUP, expression.at);
        return (expression.name === 'explode_outer' ? lowerExplode : lowerCall)(this, expression, hint);
      case 'form':
        return this.joinedColumn(expression) ?? lowerForm(this, expression.pieces, expression.operands, undefined);
      default:
        throw new PenstockError('A lambda can only be the argument of a list function.');
    }
  }

  private async lowerConstant(sql: string): Promise<Value> {
    if (sql === 'NULL') return constant(sql, NULL_TYPE);
    if (sql === 'TRUE' || sql === 'FALSE') return constant(sql, BOOLEAN);
    return constant(`(${sql})`, (await this.describe(sql, []))[0]);
  }

  private async lowerName({ name, at }: ExpressionOfKind<'name'>): Promise<Value> {
    const known = this.names.get(name.toLowerCase());
    if (known) return known;
    if (KEYWORD_FUNCTIONS.includes(name.toLowerCase())) return this.compute(name, []);
    const hint = suggest(name, [...this.names.keys()]);
    throw new UnknownName(
      `${name} means nothing here.${hint.includes('?') ? hint : ` A field is written $${/^\w+$/.test(name) ? name : `"${name}"`}, and a string is in single quotes.`}`,
      at,
    );
  }

  private joinedColumn({ member, operands: [table], at }: ExpressionOfKind<'form'>): Value | undefined {
    if (member === undefined || table.kind !== 'name') return undefined;
    const alias = table.name.toLowerCase();
    const known = this.names.get(`${alias}.${member.toLowerCase()}`);
    const columns = [...this.names.keys()].filter((name) => name.startsWith(`${alias}.`));
    if (known || columns.length === 0 || this.names.has(alias)) return known;
    const written = `${table.name}.${member}`;
    throw new UnknownName(`There is no column ${written}.${suggest(written, columns)}`, at);
  }

  async outputOf(value: Value): Promise<Output> {
    return { value, canTry: await this.canTry(value) };
  }

  /** Lowers a test that is run more than once on a record. */
  async lowerSteady(clause: string, test: Expression): Promise<Value> {
    const value = await this.lowerAs(test, { type: BOOLEAN });
    if (await this.canTry(value)) return value;
    throw new StatementError(
      `${clause} must give one answer for a record, so it cannot use a function such as random(). To sample, use hash($id) % 10 = 0.`,
      test.at,
    );
  }

  private async lowerCast({ operand, type: { sql, lengths }, lenient }: ExpressionOfKind<'cast'>): Promise<Value> {
    const [named] = await this.describe(`CAST(NULL AS ${sql})`, []);
    const type = withLengths(named, lengths);
    const rules = { explicit: true };
    if (!lenient) return this.lowerAs(operand, { type, rules });
    // TRY_CAST forgives its own conversion, and not the faults of its operand.
    const natural = await this.lower(operand, type);
    const cast =
      operand.kind === 'selector'
        ? await this.lowerAs(operand, { type, rules })
        : converted(faultless(natural), type, { ...this.rules, ...rules });
    return { ...forgiving(cast), fault: natural.fault };
  }

  /** A constant that does not convert is a mistake in the statement, and one that does has no fault. */
  private async checkConstant(value: Value): Promise<Value> {
    const fault = value.fault(() => false);
    if (!fault) return value;
    const [[reason]] = await this.engine.query(`SELECT ${fault}`);
    if (reason !== null) throw new PenstockError(`${reason}.`);
    return faultless(value);
  }

  private describe(sql: string, operands: readonly Value[]): Promise<ColumnType[]> {
    const inputs = [...new Set(operands.flatMap((operand) => operand.inputs))];
    const columns = [
      'NULL',
      ...inputs.flatMap((input) => [
        `CAST(NULL AS ${input.type.sql}) AS ${valueName(input)}`,
        `CAST(NULL AS VARCHAR) AS ${faultName(input)}`,
      ]),
      ...this.parameters.map(({ sql, type }) => `CAST(NULL AS ${type.sql}) AS ${sql}`),
    ];
    // Repeating it in WHERE makes DuckDB refuse aggregates, windows and UNNEST, which would change the row count.
    return this.engine
      .describe(`SELECT ${sql} FROM (SELECT ${columns.join(', ')}) WHERE (${sql}) IS NULL`)
      .catch((error: unknown) => {
        throw /cannot contain aggregates/.test(messageOf(error)) ? new MisplacedAggregate(ONLY_IN_ROLLUP) : error;
      });
  }
}
