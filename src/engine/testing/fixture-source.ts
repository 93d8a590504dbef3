import { statSync } from 'node:fs';
import { PenstockError } from '../../core/errors.ts';
import type { SourceDefinition } from '../../core/source.ts';
import { type Definition, isContinuous } from '../../plan/plan.ts';
import { sources } from '../../registry.ts';
import type { Component } from '../../sql/statement.ts';
import { fixtureMessages } from './fixture-messages.ts';

/** The options of a source of files, and of Avro, that apply to fixtures too. */
const FILE_OPTIONS = ['compression_method'];
const SPELLING_OPTIONS = ['date_format', 'decimal_separator'];

const sourceNamed = (wanted: string): SourceDefinition | undefined => sources.find(({ name }) => name === wanted);

const keeping = (component: Component, names: readonly string[]): Component => ({
  ...component,
  options: component.options.filter(({ name }) => names.includes(name)),
});

/** A definition that reads a folder of fixtures. No option that leads to its real source, or holds a secret, is left. */
export function withFixtures(definition: Definition, folder: string): Definition {
  const { spec } = definition;
  const real = sourceNamed(spec.source.name);
  if (!real) return definition;
  if (!statSync(folder).isDirectory())
    throw new PenstockError(`input/${definition.name} is to be a folder, with the fixtures in it.`);
  const mode = isContinuous(spec) ? 'continuous' : 'batch';
  if (!real.hasPartitions) {
    const filesystem = sourceNamed('filesystem') as SourceDefinition;
    const source = keeping(spec.source, FILE_OPTIONS);
    const create: SourceDefinition['create'] = (options) =>
      filesystem.create({ ...options, prefix: folder, settle_seconds: 0 }, folder);
    return { ...definition, spec: { ...spec, mode, source }, source: { ...filesystem, create } };
  }

  const stated = spec.source.options.find(({ name }) => name === 'topic')?.value ?? definition.name;
  const [topic] = String(stated).split(',');
  const create = async (): ReturnType<SourceDefinition['create']> =>
    (await import('../../../connectors/inline/messages.ts')).givenMessages(await fixtureMessages(folder, topic.trim()));
  // An Avro message cannot be written as a line, and would need its registry.
  const format =
    spec.format.name === 'avro' ? { ...keeping(spec.format, SPELLING_OPTIONS), name: 'json' } : spec.format;
  return {
    ...definition,
    spec: { ...spec, mode, source: keeping(spec.source, []), format },
    source: { ...real, options: { type: 'object', additionalProperties: false, properties: {} }, create },
  };
}
