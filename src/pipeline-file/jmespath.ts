import { compile, tokenize } from '@jmespath-community/jmespath';
import { messageOf, PenstockError } from '../core/errors.ts';
import { quoteName } from '../core/sql-text.ts';
import { constant } from './constants.ts';

type Node = ReturnType<typeof compile>;

const OPTIONS = { enable_legacy_literals: true };
const COMPARISONS = { EQ: 'IS NOT DISTINCT FROM', NE: 'IS DISTINCT FROM', LT: '<', LTE: '<=', GT: '>', GTE: '>=' };
const TESTS = ['starts_with', 'ends_with'];
const SAME_NAME = [...TESTS, 'abs', 'ceil', 'floor', 'millis_to_timestamp', 'nanos_to_timestamp'];
const UNSUPPORTED: Partial<Record<Node['type'], string>> = {
  Flatten: 'flattening with [], where [*] takes the elements of one array',
  Slice: 'a slice',
  Index: 'an index from the end',
  Pipe: 'a pipe',
  Projection: 'a projection inside another path',
  FilterProjection: 'a filter in brackets',
  ValueProjection: 'the values of an object',
  MultiSelectHash: 'making an object',
  MultiSelectList: 'making a list',
  Literal: 'a literal array or object',
};

function unsupported(what: string): never {
  throw new PenstockError(
    `This JMESPath is not supported: ${what}. Write the expression in SQL, with $ before each field.`,
  );
}

/** The SQL expression that gives what a JMESPath expression does. */
export function translateJmespath(text: string): string {
  let tree: Node;
  try {
    tree = compile(text, OPTIONS);
  } catch (error) {
    throw new PenstockError(`This is not JMESPath, nor SQL with a $field in it. ${messageOf(error)}`);
  }
  // The parser has rounded such a number to a double.
  const isLong = ({ type, value, start }: ReturnType<typeof tokenize>[number]): boolean =>
    type === 'Literal' && typeof value === 'number' && /^`[^`]*?(\d\.?){16}/.test(text.slice(start));
  if (tokenize(text, OPTIONS).some(isLong)) unsupported('a number of more than 15 digits');
  return sqlOf(tree);
}

function sqlOf(node: Node): string {
  switch (node.type) {
    case 'Literal':
      return typeof node.value === 'object' && node.value !== null ? unsupportedNode(node) : constant(node.value);
    case 'Comparator':
      return `(${sqlOf(node.left)} ${COMPARISONS[node.name]} ${sqlOf(node.right)})`;
    case 'AndExpression':
      return `(${testOf(node.left)} AND ${testOf(node.right)})`;
    case 'OrExpression':
      return `(${testOf(node.left)} OR ${testOf(node.right)})`;
    case 'NotExpression':
      return `(NOT COALESCE(${testOf(node.child)}, FALSE))`;
    case 'Function':
      return callOf(node.name, node.children);
    case 'Projection':
      // A projection leaves out the elements that give null.
      return `list_filter(${selectorOf(`${stepsOf(node.left)}[]${stepsOf(node.right)}`)}, lambda item: item IS NOT NULL)`;
    default:
      return selectorOf(stepsOf(node));
  }
}

/** JMESPath takes any value for true or false, by its type and whether it is empty. Text cannot tell. */
function testOf(node: Node): string {
  const isTest =
    /^(Comparator|(And|Or|Not)Expression)$/.test(node.type) || (node.type === 'Function' && TESTS.includes(node.name));
  return isTest ? sqlOf(node) : unsupported('&&, || or ! on something other than a comparison');
}

function callOf(name: string, children: readonly Node[]): string {
  const isPatterned = (name === 'to_timestamp' || name === 'to_date') && children.length === 2;
  if (!isPatterned && name !== 'not_null' && !SAME_NAME.includes(name)) unsupported(`the function ${name}`);
  const args = [...children.map(sqlOf), ...(isPatterned ? ["'java'"] : [])];
  return `${name === 'not_null' ? 'COALESCE' : name}(${args.join(', ')})`;
}

function stepsOf(node: Node): string {
  if (node.type === 'Current' || node.type === 'Identity') return '';
  if (node.type === 'Field') return `.${quoteName(node.name)}`;
  if (node.type === 'Index' && node.value >= 0) return `[${node.value + 1}]`;
  if (node.type === 'Subexpression' || node.type === 'IndexExpression') return stepsOf(node.left) + stepsOf(node.right);
  return unsupportedNode(node);
}

function selectorOf(steps: string): string {
  if (steps.startsWith('[]')) unsupported('a projection of the whole record');
  return steps === '' ? '$0' : `$${steps.replace(/^\.|^\[(\d+)\]/, '$1')}`;
}

function unsupportedNode({ type }: Node): never {
  unsupported(UNSUPPORTED[type] ?? type.replace(/\B[A-Z]/g, ' $&').toLowerCase());
}
