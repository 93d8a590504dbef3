import { build } from 'esbuild';

/** Bundles the web console into dist/console, and gives the files that went into it. */
export async function bundleConsole() {
  const { metafile } = await build({
    entryPoints: ['main.tsx', 'styles/console.css', 'index.html', 'icon.svg'].map((name) => `src/console/${name}`),
    outdir: 'dist/console',
    entryNames: '[name]',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    format: 'esm',
    target: ['chrome123', 'firefox128', 'safari17.5'],
    minify: true,
    metafile: true,
    logLevel: 'warning',
  });
  return Object.keys(metafile.inputs);
}
