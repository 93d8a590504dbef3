import { formats, sources } from '../registry.ts';
import type { OptionNames } from '../sql/pipeline-parser.ts';

const declared = [...sources, ...formats].flatMap(({ options }) => Object.entries(options.properties));

export const optionNames: OptionNames = {
  phrases: declared.map(([name]) => name).filter((name) => name.startsWith('on_')),
  worded: declared.filter(([, schema]) => schema.enum).map(([name]) => name),
};

/** An option's name as it is written in SQL. */
export function optionLabel(name: string): string {
  return (optionNames.phrases.includes(name) ? name.replaceAll('_', ' ') : name).toUpperCase();
}
