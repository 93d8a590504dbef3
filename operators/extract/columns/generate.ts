import type { Input } from './input.ts';

/** One step of a reader: statements that use `bytes`, `view`, `input`, `at`, `row`, `end` and `word`, and may return. */
export type Step = readonly string[];

/** The JIT inlines only so much into one function, so each gets a few steps. */
const STEPS_PER_FUNCTION = 3;

/**
 * Compiles `(input, at, row) => number` from steps, which can use each of `bindings` by name. It
 * gives `at` after the last step, or the negative number that a step returns. Code for one pipeline
 * gives every call a single callee, which the JIT needs. Steps are built from fixed text and
 * numbers, never from users' text.
 */
export function generate(
  steps: readonly Step[],
  bindings: Record<string, unknown>,
): (input: Input, at: number, row: number) => number {
  const parts = Array.from({ length: Math.ceil(steps.length / STEPS_PER_FUNCTION) }, (_, index) => {
    const body = steps.slice(index * STEPS_PER_FUNCTION, (index + 1) * STEPS_PER_FUNCTION).flat();
    return `const part${index} = (input, bytes, view, at, row) => { let end = 0, word = 0;\n${body.join('\n')}\nreturn at; };`;
  });
  const source = [
    `const { ${Object.keys(bindings).join(', ')} } = bindings;`,
    ...parts,
    'return function readRecord(input, at, row) {',
    'const { bytes, view } = input;',
    ...parts.map((_, index) => `at = part${index}(input, bytes, view, at, row); if (at < 0) return at;`),
    'return at; };',
  ];
  return new Function('bindings', source.join('\n'))(bindings);
}
