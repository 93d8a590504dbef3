/** A column as JavaScript values. Where `nulls` is not 0, the value is NULL, and `present` means nothing. */
export interface Values {
  readonly present: ArrayLike<unknown>;
  readonly nulls?: Uint8Array;
}

type Builder = (columns: readonly Values[], count: number) => object[];

const KEPT_BUILDERS = 256;
const builders = new Map<string, Builder>();
let built = 0;

/** An object for each row of some columns. */
export function objectsOf(names: readonly string[], columns: readonly Values[], count: number): object[] {
  const key = JSON.stringify([names, columns.map(({ present }) => present.constructor.name)]);
  if (builders.size >= KEPT_BUILDERS) builders.clear();
  const build = builders.get(key) ?? builderOf(names);
  builders.set(key, build);
  return build(columns, count);
}

/** Generated, so that each load meets one kind of array, and each store one name. The code holds no name itself. */
function builderOf(names: readonly string[]): Builder {
  const each = (code: (index: number) => string): string => names.map((_, index) => code(index)).join('\n');
  return new Function(
    'names',
    `${each((n) => `const name${n} = names[${n}];`)}
    return (columns, count) => {
      ${each((n) => `const { present: present${n}, nulls: nulls${n} } = columns[${n}];`)}
      const rows = new Array(count);
      for (let row = 0; row < count; row++)
        rows[row] = {
          ${each((n) => `[name${n}]: nulls${n} === undefined || nulls${n}[row] === 0 ? present${n}[row] : null,`)}
        };
      return rows;
    }; // V8 would share what it learns between equal texts: ${built++}`,
  )(names.map(interned));
}

/** V8 learns a store's name only if it is one of its unique strings, as an object's keys are. */
const interned = (name: string): string => Object.keys({ [name]: 0 })[0];
