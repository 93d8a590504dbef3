import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { page } from '../../docs/options.ts';
import { formats, sources } from '../../src/registry.ts';

const pathOf = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

test('docs/options.md is current (npm run docs)', () => {
  expect(readFileSync(pathOf('docs/options.md'), 'utf8')).toBe(page);
});

test('every schema of options is sound', () => {
  for (const { options } of [...sources, ...formats])
    expect(new Ajv({ strict: true }).compile(options)).toBeTypeOf('function');
});

test("the README's script is the example that the demo runs", () => {
  expect(readFileSync(pathOf('README.md'), 'utf8')).toContain(
    readFileSync(pathOf('examples/weather/weather.sql'), 'utf8'),
  );
});

test('the demo loads its files live and prints a result', () => {
  const output = execFileSync(process.execPath, [pathOf('examples/demo.mjs')], { encoding: 'utf8', stdio: 'pipe' });
  expect(output).toMatch(/^ +3 +11201 +25.1$/m);
  expect(output).toContain('"warm" is not a number');
});
