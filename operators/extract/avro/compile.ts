import { generate, type Step } from '../columns/generate.ts';
import type { Input } from '../columns/input.ts';
import { UNREAD } from '../columns/states.ts';
import { Unreadable } from '../json/children.ts';
import { Selection } from '../json/selection.ts';
import type { Cursor } from './cursor.ts';
import { readLong, words } from './long.ts';
import { indexOfMember } from './places.ts';
import { type Bind, quickStore } from './quick-store.ts';
import { isVarint, type Member, type Schema } from './schema.ts';
import { endOfBytes } from './stores.ts';
import { fitsRoot, type ValueReader } from './value-reader.ts';

/** Fills a row and gives its record's end, or `UNREAD` for a record that the general reader must explain. */
export type QuickReader = (input: Input, at: number, row: number) => number;

/** Past these, a record or a union is left to the general reader. */
const MOST_STEPS = 4000;
const MOST_DEPTH = 8;
/** The branches whose index takes one byte. */
const MOST_BRANCHES = 64;

const GIVE_UP = `return ${UNREAD};`;
const NOTHING = new Selection('');

/** Compiles the reader of one schema for one selection. The code has numbers and fixed text only: the rest is bound. */
export function compile(root: Selection, schema: Schema, values: ValueReader, cursor: Cursor): QuickReader {
  let stepsLeft = MOST_STEPS;

  /** Generates a function of the steps that `build` gives, with bindings of its own. */
  const functionOf = (build: (bind: Bind) => Step[]): QuickReader => {
    const bindings: Record<string, unknown> = { values, cursor, readLong, words, endOfBytes };
    const names = new Map<unknown, string>();
    const steps = build((value) => {
      const name = names.get(value) ?? `bound${names.size}`;
      names.set(value, name);
      bindings[name] = value;
      return name;
    });
    return generate(steps, bindings);
  };

  const stepsOf = (node: Selection, schema: Schema, depth: number, bind: Bind): Step[] => {
    stepsLeft--;
    if (depth === 0 && schema.kind !== 'union' && !fitsRoot(node, schema)) return [[GIVE_UP]];
    const extent = !node.hasChildren || schema.kind !== 'record' ? extentOf(schema) : undefined;
    if (extent) return [scalarStep(node, schema, extent, values, bind)];
    const hasRoom = (parts: number): boolean => depth < MOST_DEPTH && parts <= stepsLeft;
    if (schema.kind === 'union' && schema.branches.length <= MOST_BRANCHES && hasRoom(schema.branches.length))
      return [unionStep(node, schema.branches, depth, bind)];
    const isTakenApart = node.leaves.length === 0 || node.hasChildren;
    if (schema.kind === 'record' && isTakenApart && hasRoom(schema.members.length))
      return recordSteps(node, schema, schema.members, depth, bind);
    if (node === NOTHING) return [[`at = values.skip(${bind(schema)}, at);`]];
    return [[`at = values.${depth === 0 ? 'readRecord' : 'read'}(${bind(node)}, ${bind(schema)}, at, row);`]];
  };

  const unionStep = (node: Selection, branches: readonly Schema[], depth: number, bind: Bind): Step => [
    'switch (at < cursor.end ? bytes[at++] : -1) {',
    ...branches.flatMap((branch, index) => {
      const build = (bind: Bind): Step[] => stepsOf(node, branch, depth, bind);
      const lines =
        branch.kind === 'record' ? [`at = ${bind(functionOf(build))}(input, at, row);`] : build(bind).flat();
      return [`case ${index * 2}:`, ...lines, 'break;'];
    }),
    `default: ${GIVE_UP} }`,
    `if (at < 0) ${GIVE_UP}`,
  ];

  const recordSteps = (
    node: Selection,
    schema: Schema,
    members: readonly Member[],
    depth: number,
    bind: Bind,
  ): Step[] => {
    const missing = [...node.indexed.values()];
    const selected = members.map((): Selection[] => []);
    try {
      for (const child of node.named) (selected[indexOfMember(members, child.name)] ?? missing).push(child);
    } catch (error) {
      if (error instanceof Unreadable) return [[GIVE_UP]];
      throw error;
    }
    const whole = node.leaves.map((leaf) => `${bind(values.storeOf(leaf, schema))}(at, row);`);
    const steps: Step[] = [[...whole, ...flagsOf(node, missing, bind)]];
    for (const [index, member] of members.entries()) {
      // Names that differ by case may select one member.
      const [child = NOTHING, ...others] = selected[index];
      steps.push(
        others.map((other) => `values.read(${bind(other)}, ${bind(member.schema)}, at, row);`),
        ...stepsOf(child, member.schema, depth + 1, bind),
      );
    }
    return steps.filter(({ length }) => length > 0);
  };

  return functionOf((bind) => stepsOf(root, schema, 0, bind));
}

/** Statements that say that a node is there, and that some of its children are not. */
function flagsOf({ presences }: Selection, missing: readonly Selection[], bind: Bind): Step {
  return [
    ...presences.map((column) => `${bind(column)}.setPresent(row);`),
    ...missing.flatMap(({ columns }) => columns.map((column) => `${bind(column)}.setNull(row);`)),
  ];
}

/** Statements that check a scalar and find its `end`, with its bytes starting at `word`. */
function extentOf(schema: Schema): Step | undefined {
  const varint = 'end = readLong(bytes, at);';
  const check = (isWrong: string): string => `if (end > cursor.end || ${isWrong}) ${GIVE_UP}`;
  if (schema.size !== undefined) return [`word = at; end = at + ${schema.size};`, check('false')];
  if (isVarint(schema)) return [varint, check('end < 0')];
  switch (schema.kind) {
    case 'boolean':
      return ['end = at + 1;', check('bytes[at] > 1')];
    case 'enum':
      return [varint, check(`end < 0 || words[1] !== 0 || words[0] >>> 0 >= ${schema.symbols.length}`)];
    case 'array':
    case 'map':
    case 'union':
    case 'record':
      return undefined;
    default:
      return ['word = readLong(bytes, at); end = endOfBytes(word, cursor.end);', `if (end < 0) ${GIVE_UP}`];
  }
}

function scalarStep(node: Selection, schema: Schema, extent: Step, values: ValueReader, bind: Bind): Step {
  const stores = node.leaves.flatMap((leaf, index) => {
    if (schema.kind === 'null') return [`${bind(leaf.column)}.setNull(row);`];
    const general = `${bind(values.storeOf(leaf, schema))}(at, row);`;
    const quick = quickStore(leaf, schema, bind);
    // The store before may have read another number.
    return quick ? [...(index > 0 ? extent : []), `if (!(${quick})) ${general}`] : [general];
  });
  return [...extent, ...stores, ...flagsOf(node, [...node.named, ...node.indexed.values()], bind), 'at = end;'];
}
