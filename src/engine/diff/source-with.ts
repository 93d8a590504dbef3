import type { JsonObject } from '../../core/json.ts';
import type { Source, SourceDefinition } from '../../core/source.ts';
import { bindOptions } from '../../plan/bind-options.ts';
import type { Definition } from '../../plan/plan.ts';
import { sources } from '../../registry.ts';

/** A planned definition's source, without the options whose names match `dropped`, and with others. */
export function sourceWith({ spec, directory }: Definition, dropped: RegExp, added: JsonObject = {}): Promise<Source> {
  const { options: schema, create } = sources.find(({ name }) => name === spec.source.name) as SourceDefinition;
  const options = spec.source.options.filter(({ name }) => !dropped.test(name));
  return create({ ...bindOptions({ ...spec.source, options }, schema), ...added }, directory);
}
