import { StatementError } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { suggest } from '../../core/names.ts';
import { binary, call, form, negatedIf } from '../build.ts';
import { translateCall } from './functions.ts';
import { cast, castTo } from './types.ts';

const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=', '<=>'];
const TRUTHS: Readonly<Record<string, string>> = { TRUE: '1', FALSE: '0' };
const CALLED_BARE = /^(current_(date|timestamp)|utc_(date|timestamp))$/i;

/** Turns SingleStore's expressions into Penstock's. What it does not know to mean the same, it refuses. */
export class Translator {
  private readonly variables: ReadonlyMap<string, Expression>;
  /** Says why a column cannot be read here, if it cannot. */
  private readonly checkColumn: (name: string) => string | undefined;

  constructor(variables: ReadonlyMap<string, Expression>, checkColumn: Translator['checkColumn']) {
    this.variables = variables;
    this.checkColumn = checkColumn;
  }

  /** An expression in a place that takes a truth. */
  test(expression: Expression): Expression {
    return this.logical(expression) ?? this.plain(expression);
  }

  /** An expression in any other place, where a truth is 1 or 0. */
  value(expression: Expression): Expression {
    const logical = this.logical(expression);
    return logical ? cast(logical, 'INTEGER') : this.plain(expression);
  }

  private logical(expression: Expression): Expression | undefined {
    const { at } = expression;
    switch (expression.kind) {
      case 'unary':
        return expression.operator === 'NOT'
          ? negatedIf(true, cast(this.test(expression.operand), 'BOOLEAN'))
          : undefined;
      case 'in': {
        const [operand, ...items] = this.compared(expression.operand, ...expression.items);
        return { ...expression, operand, items };
      }
      case 'binary':
        return this.logicalBinary(expression);
      case 'form': {
        const { pieces, operands } = expression;
        if (pieces[1] === ' IS NULL)') return form(at, pieces, this.value(operands[0]));
        if (pieces[1] !== ' LIKE ') return undefined;
        const texts = operands.map((operand) => cast(this.value(operand), 'VARCHAR'));
        return form(at, operands.length > 2 ? pieces : ['(', ' LIKE ', " ESCAPE '\\')"], ...texts);
      }
      default:
        return undefined;
    }
  }

  private logicalBinary({ operator, left, right, at }: ExpressionOfKind<'binary'>): Expression | undefined {
    if (operator === 'AND' || operator === 'OR') return binary(operator, this.test(left), this.test(right), at);
    // This is how IS TRUE and IS FALSE arrive.
    if (operator === 'IS DISTINCT FROM' && right.kind === 'constant' && right.sql in TRUTHS)
      return binary(operator, cast(this.test(left), 'BOOLEAN'), right, at);
    if (!COMPARISONS.includes(operator)) return undefined;
    const [first, second] = this.compared(left, right);
    return negatedIf(operator === '<=>', binary(operator === '<=>' ? 'IS DISTINCT FROM' : operator, first, second, at));
  }

  /** Variables hold strings, so against each other and against strings they compare as text. */
  private compared(...sides: Expression[]): Expression[] {
    const areStrings = sides.every(
      (side) => side.kind === 'text' || (side.kind === 'name' && side.name.startsWith('@')),
    );
    return sides.map((side) =>
      areStrings && side.kind === 'name' ? cast(this.value(side), 'VARCHAR') : this.value(side),
    );
  }

  private plain(expression: Expression): Expression {
    const { at } = expression;
    switch (expression.kind) {
      case 'text':
      case 'default':
        return expression;
      case 'constant':
        return { ...expression, sql: TRUTHS[expression.sql] ?? expression.sql };
      case 'name':
        return this.named(expression);
      case 'unary':
        return { ...expression, operand: this.value(expression.operand) };
      case 'binary':
        return this.arithmetic(expression);
      case 'cast':
        return castTo(this.value(expression.operand), expression.type.sql, expression.lenient, at);
      case 'call': {
        const { name, args } = expression;
        if (expression.aggregation || args.some((argument) => argument.name)) break;
        if (name === 'values') return expression;
        const translated = args.map(({ value }, index) =>
          name === 'if' && index === 0 ? this.test(value) : this.value(value),
        );
        return translateCall(name, translated, at);
      }
      case 'case': {
        const branches = expression.branches.map(({ when, result }) => ({
          when: this.test(when),
          result: this.value(result),
        }));
        return { ...expression, branches, otherwise: expression.otherwise && this.value(expression.otherwise) };
      }
      case 'form':
        if (!expression.pieces[1]?.startsWith(' * INTERVAL ')) break;
        return { ...expression, operands: expression.operands.map((amount) => this.value(amount)) };
    }
    throw new StatementError('This syntax is not supported in a SingleStore pipeline.', at);
  }

  private named(expression: ExpressionOfKind<'name'>): Expression {
    const { name, at } = expression;
    const known = [...this.variables.keys()].filter((variable) => variable !== '@');
    if (known.includes(name)) return this.variables.get(name) as Expression;
    if (name.startsWith('@'))
      throw new StatementError(`The list of columns has no ${name}.${suggest(name, known)}`, at);
    if (CALLED_BARE.test(name)) return translateCall(name.toLowerCase(), [], at);
    const problem = this.checkColumn(name);
    if (problem) throw new StatementError(problem, at);
    return expression;
  }

  private arithmetic({ operator, left, right, at }: ExpressionOfKind<'binary'>): Expression {
    if (operator === '||')
      throw new StatementError("The meaning of || depends on SingleStore's sql_mode. Write OR, or CONCAT().", at);
    if (!['+', '-', '*', '/', '%', 'DIV'].includes(operator))
      throw new StatementError(`The operator ${operator} is not supported in a SingleStore pipeline.`, at);
    const [first, second] = [this.value(left), this.value(right)];
    if ('+-*'.includes(operator)) return binary(operator, first, second, at);
    // Dividing by zero gives NULL.
    const isNonZero = second.kind === 'constant' && Math.abs(Number(second.sql)) > 0;
    const divisor = isNonZero ? second : call('nullif', at, second, { kind: 'constant', sql: '0', at });
    return operator === 'DIV'
      ? binary('//', cast(first, 'BIGINT'), cast(divisor, 'BIGINT'), at)
      : binary(operator, first, divisor, at);
  }
}
