import { PenstockError } from '../../core/errors.ts';
import { type Json, type JsonObject, parseObject } from '../../core/json.ts';
import { suggest } from '../../core/names.ts';
import type { OptionSchema } from '../../core/options.ts';
import { extractSchemas } from '../../plan/plan.ts';
import { sources } from '../../registry.ts';
import type { Choice } from './location.ts';

/** Each OPTION=VALUE, with its name in lower case. */
export type Settings = readonly (readonly [name: string, value: string])[];

export interface Stated {
  readonly source: JsonObject;
  readonly format: JsonObject;
  readonly formatName?: string;
}

/** What does not suit its option stays text, for binding to refuse. */
function typed(text: string, { type }: OptionSchema): Json {
  if (type === 'string' || (type === 'array' && !text.startsWith('['))) return text;
  return parseObject(`{"value":${type === 'boolean' ? text.toLowerCase() : text}}`)?.value ?? text;
}

/** Shares the settings out between the source and the format. */
export function statedIn(settings: Settings, { name: sourceName, options: located }: Choice): Stated {
  const ofSource = sources.find(({ name }) => name === sourceName)?.options.properties ?? {};
  const ofFormats: Record<string, OptionSchema> = Object.assign(
    {},
    ...Array.from(extractSchemas.values(), ({ properties }) => properties),
  );
  const stated = { source: {} as Record<string, Json>, format: {} as Record<string, Json> };
  const seen = new Set(Object.keys(located));
  let formatName: string | undefined;
  for (const [name, text] of settings) {
    const label = name.toUpperCase();
    if (seen.has(name)) throw new PenstockError(`${label} is given twice, or is part of the path or URL.`);
    seen.add(name);
    if (name === 'format') formatName = text.toLowerCase();
    else if (Object.hasOwn(ofSource, name)) stated.source[name] = typed(text, ofSource[name]);
    else if (Object.hasOwn(ofFormats, name)) stated.format[name] = typed(text, ofFormats[name]);
    else {
      const known = ['format', ...Object.keys({ ...ofSource, ...ofFormats })].map((each) => each.toUpperCase());
      throw new PenstockError(
        `Neither ${sourceName.toUpperCase()} nor a format has an option ${label}.${suggest(label, known)}`,
      );
    }
  }
  return { ...stated, formatName };
}
