import { PenstockError } from '../../core/errors.ts';
import type { FileVersion } from '../../core/files.ts';
import { plural } from '../../core/names.ts';
import { extensionOf } from '../../plan/recognize.ts';
import { type Choice, withOptions } from './location.ts';
import type { Sampler } from './sampler.ts';

const SAMPLED_FILES = 8;
const SELECTING_OPTIONS = ['filter', 'filter_glob', 'filter_regex', 'name_prefix', 'object_key'];

/** The source of the object with this name, or else of the folder. */
export async function objectOrFolder(source: Choice, name: string, sampler: Sampler): Promise<Choice> {
  const folder = withOptions(source, { prefix: `${source.options.prefix ?? ''}${name}/` });
  if (SELECTING_OPTIONS.some((option) => option in source.options)) return folder;
  const { root, files } = await sampler.list(withOptions(source, { name_prefix: name }));
  return files.some((file) => file.name === root + name) ? withOptions(source, { object_key: [name] }) : folder;
}

/** Some files from the first to the last. In a folder of several kinds, the source is narrowed to the commonest. */
export async function chooseFiles(
  source: Choice,
  sampler: Sampler,
  warn: (message: string) => void,
): Promise<{ readonly source: Choice; readonly files: readonly FileVersion[] }> {
  const { root, files: listed } = await sampler.list(source);
  const files = listed.filter(({ size }) => size > 0);
  if (files.length === 0)
    throw new PenstockError(`There is nothing to sample in ${root}: no file matches, or all are empty.`);
  const kinds = new Map<string, FileVersion[]>();
  for (const file of files) {
    const { kind } = extensionOf(file.name);
    kinds
      .set(kind, kinds.get(kind) ?? [])
      .get(kind)
      ?.push(file);
  }
  if (kinds.size === 1 || SELECTING_OPTIONS.some((option) => option in source.options))
    return { source, files: spread(files) };

  const [[kind, chosen], [, rivals]] = [...kinds].sort((left, right) => right[1].length - left[1].length);
  if (kind === '' || chosen.length === rivals.length)
    throw new PenstockError(
      `${root} has files of several kinds, such as ${chosen[0].name} and ${rivals[0].name}. Choose with a glob, or with FILTER=….`,
    );
  const endings = [...new Set(chosen.map(({ name }) => extensionOf(name).ending))];
  const filter = `**/*${endings.length > 1 ? `{${endings}}` : endings[0]}`;
  warn(
    `the script loads ${filter}, and leaves out ${plural(files.length - chosen.length, 'file')} such as ${rivals[0].name}`,
  );
  return { source: withOptions(source, { filter }), files: spread(chosen) };
}

function spread(files: readonly FileVersion[]): readonly FileVersion[] {
  if (files.length <= SAMPLED_FILES) return files;
  const step = (files.length - 1) / (SAMPLED_FILES - 1);
  return Array.from({ length: SAMPLED_FILES }, (_, index) => files[Math.round(index * step)]);
}
