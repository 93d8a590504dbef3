/**
 * Compiles the body of `(input, at, row) => number`, which can use `bytes`, `view`, `end` and each
 * of `bindings` by name. One function a pipeline gives every call in it a single callee, which the
 * JIT needs. The lines are built from fixed text and numbers, never from users' text.
 */
export function generate<Reader>(lines: readonly string[], bindings: Record<string, unknown>): Reader {
  const source = [
    `const { ${Object.keys(bindings).join(', ')} } = bindings;`,
    'return function readRecord(input, at, row) {',
    'const { bytes, view } = input;',
    'let end = 0;',
    ...lines,
    '};',
  ];
  return new Function('bindings', source.join('\n'))(bindings) as Reader;
}
