import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { build } from 'esbuild';

// What package.json lists under `dependencies` is loaded from its own folder, on first use: native code,
// WebAssembly, and all that most runs never need. What it lists under `devDependencies` is bundled.
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const isInstalled = (name) => name in dependencies && name !== 'classic-level';

const installed = {
  name: 'installed',
  setup({ onResolve, onLoad }) {
    // All of LevelDB's JavaScript is bundled, but for the file that finds its native code.
    onResolve({ filter: /^\.\/binding$/ }, ({ importer }) =>
      importer.includes('classic-level') ? { path: 'classic-level/binding.js', external: true } : undefined,
    );
    // jsts is ES modules, so `require` gives an object round each default export.
    onResolve({ filter: /^jsts\// }, ({ path, namespace }) =>
      namespace === 'default' ? { path, external: true } : { path, namespace: 'default' },
    );
    onLoad({ filter: /./, namespace: 'default' }, ({ path }) => ({
      contents: `module.exports = require('${path}').default`,
    }));
  },
};

/** The launcher reads a bundle as ASCII. esbuild escapes other characters in strings, but not in regular expressions. */
function escapeToAscii(path) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(path, readFileSync(path, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
}

/** Bundles entry points into dist/, and gives the files that went into them. */
export async function bundle(entryPoints) {
  const { metafile } = await build({
    entryPoints,
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    format: 'cjs',
    platform: 'node',
    target: 'node20.19',
    mainFields: ['module', 'main'],
    external: Object.keys(dependencies).filter(isInstalled),
    // Only from its ES modules can the unused operators be left out.
    alias: { rxjs: './node_modules/rxjs/dist/esm/index.js' },
    plugins: [installed],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__filename' },
    // Puts constants in the place of their names, which the scanners' inner loops need.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'external',
    metafile: true,
    logLevel: 'warning',
  });
  for (const path of Object.keys(metafile.outputs)) if (path.endsWith('.cjs')) escapeToAscii(path);
  return Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
}

/** An ES module that passes a bundle's exports on, so that `import` and `require` share one engine. */
export function writeModuleEntry(path, bundled) {
  const names = Object.keys(createRequire(resolve(path))(bundled));
  const loading = `import { createRequire } from 'node:module';\n\n`;
  writeFileSync(
    path,
    `${loading}export const { ${names.join(', ')} } = createRequire(import.meta.url)('${bundled}');\n`,
  );
}
