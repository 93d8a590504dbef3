import type { Input } from './input.ts';

/** Statements that use `bytes`, `view`, `input`, `at`, `row`, `end` and `word`, and may return. */
export type Step = readonly string[];

/** A step with names of its own. Steps that differ only in what those stand for can share their code. */
export interface BoundStep {
  readonly lines: Step;
  readonly values: Readonly<Record<string, number | object>>;
}

export type Reader = (input: Input, at: number, row: number) => number;
type Bindings = Record<string, unknown>;

/** The JIT inlines only so much into one function, so each gets a few steps. */
const STEPS_PER_PART = 3;
/** Past this, compiling code for each step costs the JIT more time than the code saves. */
const MOST_PARTS = 8;

const partOf = (body: string): string =>
  `(input, bytes, view, at, row, own) => { let end = 0, word = 0;\n${body}\nreturn at; }`;

/**
 * Compiles a reader from steps, which can use each of `bindings` by name. It gives `at` after the last step, or the
 * negative number that a step returns. Code for one pipeline gives every call a single callee, which the JIT needs.
 * Steps are built from fixed text and numbers, never from users' text.
 */
export function generate(
  given: readonly (Step | BoundStep)[],
  bindings: Bindings,
  stepsPerPart = STEPS_PER_PART,
): Reader {
  const steps = given.map((step) => ('lines' in step ? step : { lines: step, values: {} }));
  return steps.length > MOST_PARTS * stepsPerPart ? looped(steps, bindings) : unrolled(steps, bindings, stepsPerPart);
}

function readerOf(parts: readonly string[], body: string, bindings: Bindings): Reader {
  const source = [
    `const { ${Object.keys(bindings)} } = bindings;`,
    ...parts.map((part, index) => `const part${index} = ${part};`),
    `return function readRecord(input, at, row) { const { bytes, view } = input;\n${body}\nreturn at; };`,
  ];
  return new Function('bindings', source.join('\n'))(bindings);
}

function unrolled(steps: readonly BoundStep[], shared: Bindings, stepsPerPart: number): Reader {
  const bindings = { ...shared };
  const blocks = steps.map(({ lines, values }, index) => {
    const constants = Object.entries(values).map(([name, value]) => {
      if (typeof value === 'number') return `const ${name} = ${value};`;
      bindings[`${name}Of${index}`] = value;
      return `const ${name} = ${name}Of${index};`;
    });
    return ['{', ...constants, ...lines, '}'].join('\n');
  });
  const parts = Array.from({ length: Math.ceil(steps.length / stepsPerPart) }, (_, index) =>
    partOf(blocks.slice(index * stepsPerPart, (index + 1) * stepsPerPart).join('\n')),
  );
  const calls = parts.map((_, index) => `at = part${index}(input, bytes, view, at, row); if (at < 0) return at;`);
  return readerOf(parts, calls.join('\n'), bindings);
}

/**
 * Steps with the same text, and values of the same classes, share one function, which is compiled once.
 * A switch picks it, since a call that has several callees goes the long way round.
 */
function looped(steps: readonly BoundStep[], bindings: Bindings): Reader {
  const parts = new Map<string, number>();
  const chosen = Int32Array.from(steps, ({ lines, values }) => {
    const classes = Object.values(values).map((value) => value.constructor.name);
    const part = `/* ${classes} */ ${partOf([`const { ${Object.keys(values)} } = own;`, ...lines].join('\n'))}`;
    parts.set(part, parts.get(part) ?? parts.size);
    return parts.get(part) as number;
  });
  const cases = [...parts.values()].map(
    (index) => `case ${index}: at = part${index}(input, bytes, view, at, row, owns[step]); break;`,
  );
  const body = `for (let step = 0; step < ${steps.length} && at >= 0; step++) switch (chosen[step]) { ${cases.join('\n')} }`;
  // Objects made by spreading may each have a class of their own in V8, which makes them slow to read.
  const owns = steps.map(({ values }) => Object.fromEntries(Object.entries(values)));
  return readerOf([...parts.keys()], body, { ...bindings, chosen, owns });
}
