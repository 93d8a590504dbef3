import type { Field } from '../../../src/core/field.ts';
import { arenaBytes, arenaDoubles, arenaInts, arenaLongs } from '../../extract/columns/arena.ts';
import type { Column } from '../../extract/columns/column.ts';
import { PRESENT } from '../../extract/columns/states.ts';
import { takesOwnType } from './store-value.ts';

/** Fills row `at` of the columns. `keys` has the object's key for each field that is just the value of one. */
export type Filler = (row: unknown, keys: readonly (string | undefined)[], at: number) => void;

interface Fallbacks {
  /** The value of a field that has no key. */
  find(field: number, row: unknown): unknown;
  /** Stores a value that does not have its column's own type. */
  store(field: number, value: unknown, at: number): void;
}

/** For a type, the test that `value` has it, and the arena's view of it. */
const OWN_TYPES: Readonly<Record<string, readonly [test: string, view: string] | undefined>> = {
  INTEGER: ["typeof value === 'number' && (value | 0) === value", 'arenaInts'],
  BIGINT: ["typeof value === 'bigint' && BigInt.asIntN(64, value) === value", 'arenaLongs'],
  DOUBLE: ["typeof value === 'number'", 'arenaDoubles'],
  BOOLEAN: ["typeof value === 'boolean'", 'arenaBytes'],
};

let generated = 0;

/** Generated, so that each load meets one key, and a double is never boxed. The code holds numbers and fixed text only. */
export function fillerOf(fields: readonly Field[], columns: readonly Column[], { find, store }: Fallbacks): Filler {
  const steps = fields.map((field, n) => {
    const column = columns[n];
    const own = OWN_TYPES[field.type.sql];
    const direct =
      own && takesOwnType(column, field)
        ? `if (${own[0]}) { ${own[1]}[${column.valueBase} + at] = value; arenaBytes[${column.stateBase} + at] = ${PRESENT}; } else`
        : '';
    const put = (value: string): string => `{ const value = ${value}; ${direct} store(${n}, value, at); }`;
    return `key = keys[${n}]; if (key !== undefined) ${put('row[key]')} else ${put(`find(${n}, row)`)}`;
  });
  const bindings = { arenaBytes, arenaDoubles, arenaInts, arenaLongs, find, store };
  return new Function(
    'bindings',
    `const { ${Object.keys(bindings)} } = bindings;
    return (row, keys, at) => {
      let key;
      ${steps.join('\n')}
    }; // V8 would share what it learns between equal texts: ${generated++}`,
  )(bindings);
}
