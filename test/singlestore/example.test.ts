import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { Folder } from '../support/folder.ts';

const SCRIPT = fileURLToPath(new URL('../../examples/singlestore/rides.sql', import.meta.url));

test('the example loads its files and prints its query, and a second run loads nothing again', async () => {
  const cwd = new Folder().root;
  for (const _ of ['first', 'second']) {
    const { code, stdout, stderr } = await penstock(['run', SCRIPT, '--until-idle', '--format', 'json'], { cwd });
    expect(code, stderr).toBe(0);
    expect(
      stdout
        .trim()
        .split('\n')
        .slice(-2)
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      { dock: 'Harbour, east', rides: 2, minutes: 31, by_members: 1 },
      { dock: 'Old Mill', rides: 1, minutes: 48, by_members: 0 },
    ]);
  }
});
