import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { Folder } from '../support/folder.ts';

const EXAMPLE = fileURLToPath(new URL('../../examples/ocient/ferries.sql', import.meta.url));

test('the Ocient example loads its files and prints a result, and again the same', async () => {
  const { root } = new Folder();
  for (let round = 0; round < 2; round++) {
    const { code, stdout, stderr } = await penstock(['run', EXAMPLE, '--until-idle', '--data', root]);
    expect([code, stderr]).toEqual([0, expect.stringContaining('harbour.crossings_load: completed')]);
    expect(stdout).toMatch(/^Marram +3 +402 +1\nSkerry +2 +151 +1$/m);
    expect(stdout).toMatch(/^harbour +COMPLETED +2 +5 +1$/m);
  }
});
