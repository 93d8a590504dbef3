import type { Format } from '../core/format.ts';
import type { JsonObject } from '../core/json.ts';
import type { OptionsSchema } from '../core/options.ts';
import { extractSchemas } from '../plan/plan.ts';
import { sources } from '../registry.ts';

type Properties = Readonly<Record<string, JsonObject | boolean>>;

const text = (description: string): JsonObject => ({ description, type: 'string', minLength: 1 });
const choice = (description: string, choices: readonly string[]): JsonObject => ({ description, enum: [...choices] });
const flag = (description: string): JsonObject => ({ description, type: 'boolean' });
const idle = (type: string): JsonObject => ({ description: 'Has no effect.', type });

function object(properties: Properties, required: readonly string[] = []): JsonObject {
  return {
    type: 'object',
    ...(required.length > 0 && { required: [...required] }),
    additionalProperties: false,
    properties,
  };
}

function byName(description: string, value: JsonObject): JsonObject {
  return { description, type: 'object', minProperties: 1, additionalProperties: value };
}

/** Options as SQL takes them, where a list may be one string. A required one is checked when the pipeline is made. */
function optionsOf({ properties }: OptionsSchema, without: readonly string[] = []): Properties {
  return Object.fromEntries(
    Object.entries(properties)
      .filter(([name]) => !without.includes(name))
      .map(([name, option]) => [
        name,
        { ...option, type: option.type === 'array' ? ['array', 'string'] : option.type },
      ]),
  ) as Properties;
}

/** An object whose other keys depend on the value of one. */
function variants(
  key: string,
  description: string,
  cases: readonly (readonly [string[], JsonObject])[],
  usual?: string,
): JsonObject {
  return {
    type: 'object',
    allOf: [
      {
        ...(!usual && { required: [key] }),
        properties: {
          [key]: choice(
            description,
            cases.flatMap(([names]) => names),
          ),
        },
      },
      ...cases.map(([names, schema]) => ({
        if: { ...(!names.includes(usual ?? '') && { required: [key] }), properties: { [key]: { enum: names } } },
        // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
        then: schema,
      })),
    ],
  };
}

const FILE_GROUP: Properties = {
  file_matcher_syntax: choice('How `file_matcher_pattern` is written. Unless stated, `glob`.', ['glob', 'regex']),
  file_matcher_pattern: text('What the path of a file below `prefix` must match.'),
  sort_type: choice('The order of the files: by name, by the time in their paths, or by when they were modified.', [
    'lexicographic',
    'extract_timestamp',
    'metadata',
  ]),
};

function sourceCase({ name, options, hasPartitions }: (typeof sources)[number]): [string[], JsonObject] {
  if (hasPartitions) {
    const kafka = byName('Kafka client settings, such as `bootstrap.servers`.', {
      type: ['string', 'number', 'boolean'],
    });
    return [[name], object({ type: true, kafka, ...optionsOf(options, ['topic', 'topic_pattern', 'config']) })];
  }
  const own = optionsOf(options);
  const groups = byName(
    "Sets of files, by name. Each takes the source's options, or states its own.",
    object({ ...FILE_GROUP, ...own }),
  );
  return [
    name === 'filesystem' ? ['local', name] : [name],
    object({ type: true, file_groups: groups, ...own }, ['file_groups']),
  ];
}

function formatCase([{ names }, options]: [Format, OptionsSchema]): [string[], JsonObject] {
  const has = (name: string): boolean => name in options.properties;
  return [
    [...names],
    object({
      record_type: true,
      ...optionsOf(options),
      ...(has('empty_field_as_null') && { empty_as_null: flag('The same as `empty_field_as_null`.') }),
      ...(has('skip_empty_lines') && { skip_blank_lines: flag('The same as `skip_empty_lines`.') }),
      ...(has('headers') && {
        headers: {
          description: 'Names for the fields, in order, with null for one that is not used.',
          type: 'array',
          items: { type: ['string', 'null'] },
        },
        exclude_columns: { description: 'Fields that no column may use.', type: 'array', items: { type: 'string' } },
      }),
    }),
  ];
}

const formula = { $ref: '#/definitions/formula' };
const routing = { $ref: '#/definitions/routing' };

/** The schema of pipeline files, which config/pipeline.schema.json holds for editors. */
export const pipelineSchema: JsonObject = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'A Penstock pipeline file',
  ...object(
    {
      $schema: idle('string'),
      version: { const: 2 },
      pipeline_id: {
        ...text("What its pipelines' names start with. Unless stated, the file's name."),
        pattern: '^[A-Za-z0-9_-]+$',
      },
      mode: choice('Unless stated, files are a batch and Kafka is continuous.', ['batch', 'continuous']),
      error_limit: {
        description: 'How many bad records a run keeps. -1 for any number.',
        type: 'integer',
        minimum: -1,
      },
      workers: idle('integer'),
      log_original_records: idle('boolean'),
      source: variants('type', 'Where the records come from.', sources.map(sourceCase)),
      extract: {
        description: 'The format of each topic or file group. Unless stated, JSON.',
        type: 'object',
        additionalProperties: variants(
          'record_type',
          'The format. Unless stated, `json`.',
          Array.from(extractSchemas, formatCase),
          'json',
        ),
      },
      transform: object({
        database: text('The database of the tables that name none.'),
        schema: text('The schema of the tables that name none.'),
        topics: byName('For Kafka: the topics to read, and where their records go.', routing),
        file_groups: byName('For files: where the records of each group go.', routing),
      }),
      sink: object(
        {
          type: choice("Both mean Penstock's warehouse.", ['warehouse', 'ocient']),
          remotes: idle('array'),
          batch_records: idle('integer'),
          batch_duration: idle('integer'),
          idle_partition_polling_period: idle('integer'),
          request_timeout: idle('integer'),
          request_backoff: idle('integer'),
          request_jitter: idle('integer'),
        },
        ['type'],
      ),
    },
    ['version', 'source', 'transform'],
  ),
  definitions: {
    formula: {
      description: 'JMESPath, or a SQL expression that has a $field, or `sql:` and any SQL expression.',
      ...object({ sql: text('A SQL expression.') }, ['sql']),
      type: ['string', 'object'],
      minLength: 1,
    },
    routing: object(
      {
        filter: formula,
        tables: byName(
          'The tables to load, by name.',
          object({ filter: formula, columns: byName('The value of each column.', formula) }, ['columns']),
        ),
      },
      ['tables'],
    ),
  },
};
