import type { FromSchema, JSONSchema } from 'json-schema-to-ts';
import type { Json } from './json.ts';

export interface OptionSchema {
  readonly description: string;
  readonly type: 'string' | 'integer' | 'number' | 'boolean' | 'array';
  readonly default?: Json;
  readonly enum?: readonly string[];
}

/** A component's options. A key is the SQL option's name in lower case. */
export interface OptionsSchema {
  readonly type: 'object';
  readonly additionalProperties: false;
  readonly required?: readonly string[];
  readonly properties: Readonly<Record<string, OptionSchema>>;
}

export type OptionsOf<Schema extends JSONSchema> = FromSchema<Schema>;
