import { filesystem } from '../connectors/filesystem/definition.ts';
import { delimited } from '../operators/extract/delimited/format.ts';
import { json } from '../operators/extract/json/format.ts';
import type { FormatDefinition } from './core/format.ts';
import type { SourceDefinition } from './core/source.ts';

// A definition is light: it loads its implementation on first use. Its options are checked
// against its schema before it is given them, which is what makes these casts sound.
export const sources = [filesystem] as unknown as readonly SourceDefinition[];
export const formats = [delimited, json] as unknown as readonly FormatDefinition[];

export function findFormat(name: string): FormatDefinition | undefined {
  return formats.find(({ names }) => names.includes(name));
}
