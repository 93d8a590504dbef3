import type { Step } from '../columns/generate.ts';
import { Unreadable } from '../json/children.ts';
import { Selection } from '../json/selection.ts';
import { type Bind, extentOf, GIVE_UP, type QuickReader, readerOf } from './code.ts';
import type { Cursor } from './cursor.ts';
import { indexOfMember } from './places.ts';
import { quickStore } from './quick-store.ts';
import type { Member, Schema } from './schema.ts';
import { fitsRoot, type ValueReader } from './value-reader.ts';

/** Past these, a record or a union is left to the general reader. */
const MOST_STEPS = 4000;
const MOST_DEPTH = 8;
/** The branches whose index takes one byte. */
const MOST_BRANCHES = 64;

const NOTHING = new Selection('');

/** Compiles the reader of one schema for one selection. The code has numbers and fixed text only: the rest is bound. */
export function compile(root: Selection, schema: Schema, values: ValueReader, cursor: Cursor): QuickReader {
  let stepsLeft = MOST_STEPS;

  const functionOf = (build: (bind: Bind) => Step[]): QuickReader => readerOf(build, { values, cursor });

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
    const whole = node.leaves.map((leaf) => `${bind({ store: values.storeOf(leaf, schema) })}.store(at, row);`);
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

function scalarStep(node: Selection, schema: Schema, extent: Step, values: ValueReader, bind: Bind): Step {
  const stores = node.leaves.flatMap((leaf, index) => {
    if (schema.kind === 'null') return [`${bind(leaf.column)}.setNull(row);`];
    const general = `${bind({ store: values.storeOf(leaf, schema) })}.store(at, row);`;
    const quick = quickStore(leaf, schema, bind);
    // The store before may have read another number.
    return quick ? [...(index > 0 ? extent : []), `if (!(${quick})) ${general}`] : [general];
  });
  return [...extent, ...stores, ...flagsOf(node, [...node.named, ...node.indexed.values()], bind), 'at = end;'];
}
