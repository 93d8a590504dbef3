import type { Location } from './errors.ts';
import type { Path } from './field.ts';
import type { TextLengths } from './text-lengths.ts';

/** A type as it was written, in tokens that are safe to put in SQL. */
export interface TypeName {
  readonly sql: string;
  readonly lengths?: TextLengths;
}

export interface Argument {
  readonly name?: string;
  readonly value: Expression;
}

/** What only the call of an aggregate can have. */
export interface Aggregation {
  readonly isDistinct?: boolean;
  readonly orderBy?: Expression;
  readonly isDescending?: boolean;
  readonly filter?: Expression;
}

export type Expression = { readonly at: Location } & (
  | { readonly kind: 'selector'; readonly path: Path }
  /** Whether the record has this path, even with a null there. */
  | { readonly kind: 'present'; readonly path: Path }
  /** Rejects the record that reaches it. */
  | { readonly kind: 'fault'; readonly message: string }
  /** The default of the column that the expression is for, or NULL. */
  | { readonly kind: 'default' }
  | { readonly kind: 'text'; readonly value: string }
  /** A number, TRUE, FALSE or NULL. */
  | { readonly kind: 'constant'; readonly sql: string }
  | { readonly kind: 'name'; readonly name: string }
  | {
      readonly kind: 'call';
      readonly name: string;
      readonly args: readonly Argument[];
      readonly aggregation?: Aggregation;
    }
  | {
      readonly kind: 'cast';
      readonly operand: Expression;
      readonly type: TypeName;
      /** TRY_CAST: what does not convert is NULL. */
      readonly lenient: boolean;
    }
  | {
      readonly kind: 'binary';
      /** In upper case, with single spaces. */
      readonly operator: string;
      readonly left: Expression;
      readonly right: Expression;
    }
  | { readonly kind: 'unary'; readonly operator: 'NOT' | '-' | '+'; readonly operand: Expression }
  | { readonly kind: 'in'; readonly operand: Expression; readonly items: readonly Expression[] }
  | {
      readonly kind: 'case';
      readonly branches: readonly { readonly when: Expression; readonly result: Expression }[];
      readonly otherwise?: Expression;
    }
  | { readonly kind: 'lambda'; readonly parameters: readonly string[]; readonly body: Expression }
  /** Any other syntax: `pieces` is SQL, and the operands go between its items. */
  | {
      readonly kind: 'form';
      readonly pieces: readonly string[];
      readonly operands: readonly Expression[];
      /** It is `operand.member`. */
      readonly member?: string;
    }
);

export type ExpressionOfKind<Kind extends Expression['kind']> = Expression & {
  readonly kind: Kind;
};

/** Copies a piece of syntax, with what `replace` gives in the place of each expression that it gives anything for. */
export function replacing<Syntax>(syntax: Syntax, replace: (expression: Expression) => Expression | undefined): Syntax {
  if (typeof syntax !== 'object' || syntax === null) return syntax;
  if (Array.isArray(syntax)) return syntax.map((item) => replacing(item, replace)) as Syntax;
  const replaced = 'kind' in syntax && 'at' in syntax ? replace(syntax as Expression) : undefined;
  return (replaced ??
    Object.fromEntries(Object.entries(syntax).map(([key, value]) => [key, replacing(value, replace)]))) as Syntax;
}

/** The outermost expressions in a piece of syntax that pass a test. */
export function finding(syntax: unknown, test: (expression: Expression) => boolean): Expression[] {
  const found: Expression[] = [];
  replacing(syntax, (each) => (test(each) && found.push(each) ? each : undefined));
  return found;
}

/** The parts of `a AND b AND c`. */
export function conjunctsOf(test: Expression): Expression[] {
  return test.kind === 'binary' && test.operator === 'AND' ? [test.left, test.right].flatMap(conjunctsOf) : [test];
}

export interface Named {
  readonly name: string;
  readonly at: Location;
}

export interface SelectItem {
  readonly expression: Expression;
  readonly alias?: Named;
}

export interface FieldsByColumn {
  readonly by: 'name' | 'position';
  /** What a record that lacks the field gives, and what one with a null there does. Unless stated, NULL. */
  readonly ifMissing?: 'fault' | 'default';
  readonly ifNull?: 'default';
  /** It is `SELECT *`: only a column that has a default has `ifMissing`, and the fields left over are reported. */
  readonly isStar?: boolean;
}

export interface JoinClause {
  readonly table: readonly string[];
  readonly alias: Named;
  readonly on: Expression;
}

export interface SetClause {
  readonly column: Named;
  readonly expression: Expression;
}

/** What a block does by its table's key. */
export interface KeyedClauses {
  readonly at: Location;
  readonly action: 'skip' | 'replace' | 'update';
  readonly updates: readonly SetClause[];
  readonly deleteWhen?: Expression;
  readonly deletesOnTombstone?: boolean;
  readonly version?: Named;
}

export interface IntoBlock {
  readonly table: readonly string[];
  readonly at: Location;
  readonly columns?: readonly Named[];
  /** `columns` were bound before. One that the table has lost since is left out. */
  readonly isBound?: boolean;
  readonly items: readonly SelectItem[];
  /** After `items`, each column that they do not name takes the field of its name, or of its position. */
  readonly rest?: FieldsByColumn;
  readonly where?: Expression;
  readonly joins?: readonly JoinClause[];
  readonly groupBy?: readonly Expression[] | 'all';
  readonly keyed?: KeyedClauses;
  /** ON NEW FIELD ADD COLUMN. Its `*` follows the table. */
  readonly addsColumns?: boolean;
  /** SingleStore's REPLACE: a row replaces all that share any key with it, and the table need have none. */
  readonly onDuplicate?: 'replace';
}
