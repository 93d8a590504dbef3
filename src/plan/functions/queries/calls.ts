import { itemsOf, type Unit } from '../../../sql/tables/phrases.ts';

/** What may be a call of one of our functions. */
export interface Call {
  /** In lower case. */
  readonly name: string;
  /** The pairs of brackets in a cast such as `INT[](x)`. */
  readonly dimensions: number;
  /** From the name to the parentheses. */
  readonly units: readonly Unit[];
  readonly args: readonly (readonly Unit[])[];
}

const LEADS_EXPRESSION =
  /^(?:SELECT|RETURNING|DISTINCT|ALL|WHERE|HAVING|QUALIFY|ON|BY|AND|OR|NOT|CASE|WHEN|THEN|ELSE|IN|BETWEEN|I?LIKE|GLOB|FROM|FOR|LIMIT|OFFSET|:|:=|[-+*/%^<>=!~&|@,[{]+)$/;
const NESTED_TYPE = /^(?:MAP|TUPLE|STRUCT|ROW|UNION)$/;

/** Whether what follows this unit can only be an expression. */
export function leadsExpression(unit: Unit | undefined): boolean {
  return unit === undefined || LEADS_EXPRESSION.test(unit.shape);
}

/** A name and parentheses are also a type, an alias with columns or a table with its columns, each in its own place. */
function callAt(units: readonly Unit[], index: number): Call | undefined {
  const shapeAt = (at: number): string => units[at]?.shape ?? '';
  let end = index + 1;
  while (shapeAt(end) === '[' && shapeAt(end + 1) === ']') end += 2;
  if (shapeAt(end) !== '()') return undefined;
  const args = itemsOf(units[end]).map((item) => item.units);
  const after = `${shapeAt(end + 1)} ${shapeAt(end + 2)}`;
  const namesQuery = /^(?:AS (?:\(\)|MATERIALIZED|NOT)|USING KEY)$/.test(after);
  const typesLiteral = /^(?:'|WITH(?:OUT)? TIME)/.test(after) && args.every(([{ shape }]) => shape === '0');
  if (namesQuery || typesLiteral) return undefined;
  const name = shapeAt(index).toLowerCase();
  return { name, dimensions: (end - index - 1) / 2, units: units.slice(index, end + 1), args };
}

/** Finds the calls that stand where an expression must, outer ones first. A macro's body follows AS. */
export function callsIn(units: readonly Unit[], isMacro = false): Call[] {
  let bodyFollowsAs = isMacro;
  const isExpression = (index: number): boolean => {
    const [third, second, previous] = [units[index - 3], units[index - 2], units[index - 1]];
    if (previous?.shape === 'AS') return bodyFollowsAs;
    return leadsExpression(previous) || (second?.shape === 'ON' && third?.shape === 'DISTINCT');
  };
  return units.flatMap((unit, index) => {
    if (unit.shape === 'TABLE') bodyFollowsAs = false;
    if (unit.shape === '()') {
      const isType = NESTED_TYPE.test(units[index - 1]?.shape) && /^(?:::|AS)$/.test(units[index - 2]?.shape);
      return isType && !isExpression(index - 1) ? [] : callsIn(unit.inner);
    }
    return (isExpression(index) && callAt(units, index)) || [];
  });
}
