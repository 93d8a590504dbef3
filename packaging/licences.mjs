import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Gathers the licences of the packages that some bundled files are from. */
export function writeLicences(files, path) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const sections = Array.from(folders, (folder) => {
    const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
      .map((file) => readFileSync(join(folder, file), 'utf8').trim());
    const credit = `By ${author?.name ?? author}. Its package has no licence file.`;
    return `== ${name} ${version} (${license}) ==\n\n${texts.join('\n\n') || credit}\n`;
  });
  writeFileSync(path, `These packages are bundled into Penstock.\n\n${sections.sort().join('\n')}`);
}
