import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const RELATIVE = /(from |import\()(['"])(\.[^'"]*)\.ts\2/g;

const run = (program, args) => execFileSync(join('node_modules/.bin', program), args, { encoding: 'utf8' });

/** Writes the declarations that src/index.ts leads to. They are CommonJS's, which both kinds of module can import. */
export function writeDeclarations(folder) {
  const emitted = mkdtempSync(join(tmpdir(), 'penstock-types-'));
  try {
    run('tsc', ['--project', 'packaging/tsconfig.json', '--outDir', emitted]);
    writeFileSync(join(emitted, 'src/library/api/options.d.ts'), run('tsx', ['packaging/option-types.ts']));
    const names = new Set(['index']);
    for (const name of names) {
      const text = readFileSync(join(emitted, 'src', `${name}.d.ts`), 'utf8');
      for (const [, , , path] of text.matchAll(RELATIVE)) names.add(join(dirname(name), path));
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, `${name}.d.cts`), text.replace(RELATIVE, '$1$2$3.cjs$2'));
    }
    writeFileSync(join(folder, 'index.d.ts'), "export * from './index.cjs';\n");
  } finally {
    rmSync(emitted, { recursive: true });
  }
}
