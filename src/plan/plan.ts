import { compileDatePattern, languageOf } from '../../operators/transform/convert/date-pattern.ts';
import { type SpellingOptions, spellingOptions } from '../../operators/transform/convert/options.ts';
import { charsetOptions } from '../core/charset.ts';
import { StatementError } from '../core/errors.ts';
import type { Format } from '../core/format.ts';
import { suggest } from '../core/names.ts';
import type { OptionsSchema } from '../core/options.ts';
import type { SourceDefinition } from '../core/source.ts';
import type { SqlEngine } from '../core/sql-engine.ts';
import { type Target, tableLabel } from '../core/target.ts';
import { findFormat, formats, sources } from '../registry.ts';
import type { Component, Option, PipelineSpec } from '../sql/statement.ts';
import { bindOptions } from './bind-options.ts';
import { bindTransform } from './bind-transform.ts';
import { checkCharset } from './check-charset.ts';
import { fileColumnsOf, nameColumnOf } from './file-columns.ts';
import type { Graph, Loading } from './graph.ts';
import { located } from './lower/lowering.ts';
import { type Environment, inTurn } from './lower/scope.ts';
import { matchColumns } from './match-columns.ts';
import { optionLabel } from './option-names.ts';
import { PROGRAM, planProgram } from './programs.ts';
import { checkGrowing, rescues } from './rescued.ts';
import { checkRollupSource } from './rollup/guards.ts';

export interface Definition {
  readonly name: string;
  readonly spec: PipelineSpec;
  /** What relative paths are resolved against. */
  readonly directory: string;
  /** A program's own source or format, in place of the one that the spec names. */
  readonly source?: SourceDefinition;
  readonly format?: Format;
}

/** Each format's schema with the options that all formats share. */
export const extractSchemas = new Map<Format, OptionsSchema>(
  formats.map((format) => [
    format,
    {
      ...format.options,
      properties: {
        ...(format.scanning && charsetOptions.properties),
        ...format.options.properties,
        ...spellingOptions.properties,
      },
    },
  ]),
);

function sourceOf({ name, at }: Component): SourceDefinition {
  const source = sources.find((each) => each.name === name);
  if (source) return source;
  throw new StatementError(
    `There is no source ${name.toUpperCase()}.${suggest(
      name,
      sources.map((each) => each.name.toUpperCase()),
    )}`,
    at,
  );
}

function formatOf({ name, at }: Component): Format {
  const format = findFormat(name);
  if (format) return format;
  throw new StatementError(
    `There is no format ${name}.${suggest(
      name,
      formats.flatMap(({ names }) => names),
    )}`,
    at,
  );
}

export function endingOf(source: Component, definition = sourceOf(source)): Option | undefined {
  return source.options.find(({ name }) => definition.endingOptions?.includes(name));
}

export function isContinuous({ mode, source }: PipelineSpec): boolean {
  return (mode ?? (endingOf(source) ? 'batch' : sourceOf(source).defaultMode)) === 'continuous';
}

/** Binds a spec to its source, format and tables, and checks its types. */
export async function plan(definition: Definition, engine: SqlEngine, target: Target): Promise<Graph> {
  const { name, spec, directory } = definition;
  if (spec.source.name === PROGRAM) return planProgram(name, target);
  const sourceDefinition = definition.source ?? sourceOf(spec.source);
  const hasPartitions = sourceDefinition.hasPartitions === true;
  const ending = endingOf(spec.source, sourceDefinition);
  if (ending && isContinuous(spec))
    throw new StatementError(`A pipeline with ${optionLabel(ending.name)} ends, so it is not CONTINUOUS.`, ending.at);
  const sourceOptions = bindOptions(spec.source, sourceDefinition.options);
  checkRollupSource(spec);
  const source = await located(spec.source.at, () => sourceDefinition.create(sourceOptions, directory));
  const format = definition.format ?? formatOf(spec.format);
  if (hasPartitions ? !format.messaging : !format.scanning && !format.container) {
    const from = hasPartitions ? 'files, and not from messages' : 'messages, and not from files';
    throw new StatementError(`${spec.format.name.toUpperCase()} is read from ${from}.`, spec.format.at);
  }
  const formatOptions = bindOptions(spec.format, extractSchemas.get(format) ?? format.options);
  const problem =
    source.checkFormat?.(format) ??
    (await checkCharset(format, formatOptions, hasPartitions)) ??
    format.checkOptions?.(formatOptions) ??
    (hasPartitions
      ? await format.messaging?.checkOptions(formatOptions)
      : format.container?.checkOptions?.(formatOptions));
  if (problem) throw new StatementError(problem, spec.format.at);

  const {
    date_format: pattern,
    decimal_separator: decimalSeparator,
    exact_numbers: keepsDigits,
  } = formatOptions as SpellingOptions;
  const dateFormat =
    pattern === undefined
      ? undefined
      : await located(spec.format.at, async () => compileDatePattern(pattern, languageOf(pattern)));
  const environment = {
    engine,
    rules: { dateFormat, decimalSeparator, keepsDigits, pointIsDecimal: format.pointIsDecimal },
    pipelineName: name,
    metadata: sourceDefinition.metadata,
    describeTable: (table: readonly string[]) => target.describeTable(table),
  };
  const graph = {
    name,
    continuous: isContinuous(spec),
    source,
    sourceName: sourceDefinition.name,
    hasPartitions,
    errors: spec.errors,
    format,
    formatOptions,
    target,
    ...(await bindBlocks(spec.into, { format, formatOptions, target }, environment)),
  };
  if (sourceOptions.on_file_change !== 'replace') return graph;
  const { at } = spec.source.options.find((option) => option.name === 'on_file_change') ?? spec.source;
  return { ...graph, replacesBy: fileColumnsOf(spec, graph, 'ON FILE CHANGE REPLACE', at) };
}

/** Binds INTO blocks to their tables, for the records of a format. */
export async function bindBlocks(
  into: PipelineSpec['into'],
  { format, formatOptions, target }: Pick<Graph, 'format' | 'formatOptions' | 'target'>,
  environment: Omit<Environment, 'inputs'>,
): Promise<Loading> {
  const blocks = await inTurn(into, async (block) =>
    matchColumns(block, await located(block.at, () => target.describeTable(block.table))),
  );
  const addsColumns = into.some((block) => block.addsColumns);
  if (addsColumns) checkGrowing(blocks);
  return {
    addsColumns,
    ...(await bindTransform(blocks, format, formatOptions, environment)),
    reportsUntaken: blocks.some(({ rest }) => rest?.isStar) && !rescues(blocks),
    tables: blocks.map(({ table }) => table),
    columns: blocks.map((block) => block.assignments.map(({ name }) => name)),
    nameColumns: blocks.map(nameColumnOf),
    droppedColumns: blocks.flatMap(({ table, assignments }) =>
      assignments.flatMap(({ name, column }) => (column ? [] : [`${tableLabel(table)}.${name}`])),
    ),
  };
}
