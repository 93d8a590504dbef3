import { isAscii } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

test.each(['main', 'library'])('the bundle %s is ASCII, as its launcher reads it', (name) => {
  expect(isAscii(readFileSync(new URL(`../../dist/${name}.cjs`, import.meta.url)))).toBe(true);
});
