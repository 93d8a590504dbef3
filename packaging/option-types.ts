// Prints the declarations of the library's options, from the schemas that they are checked against.
import type { Format } from '../src/core/format.ts';
import type { OptionsSchema } from '../src/core/options.ts';
import { extractSchemas } from '../src/plan/plan.ts';
import { findFormat, sources } from '../src/registry.ts';

interface Schema {
  readonly type?: string;
  readonly enum?: readonly string[];
  readonly items?: Schema;
}

function typeOf({ type, enum: choices, items = {} }: Schema): string {
  if (choices) return choices.map((choice) => JSON.stringify(choice)).join(' | ');
  if (type === 'array') return `readonly (${typeOf(items)})[]${items.type === 'string' ? ' | string' : ''}`;
  return type === 'integer' ? 'number' : (type ?? 'string | number | boolean');
}

function declare(name: string, { properties, required = [] }: OptionsSchema): string {
  const members = Object.entries(properties).map(([key, schema]) => {
    const fallback = schema.default === undefined ? '' : ` @default ${JSON.stringify(schema.default)}`;
    const member = required.includes(key) ? `${key}: ${typeOf(schema)}` : `${key}?: ${typeOf(schema)} | undefined`;
    return `  /** ${(schema.description + fallback).replaceAll('*/', '*\\/')} */\n  readonly ${member};\n`;
  });
  return `export type ${name}Options = {\n${members.join('')}};\n`;
}

for (const name of ['Filesystem', 'S3', 'Kafka'])
  console.log(declare(name, sources.find((each) => each.name === name.toLowerCase())?.options as OptionsSchema));
for (const name of ['Delimited', 'Json', 'Fixed', 'Binary', 'Avro', 'Parquet', 'Orc'])
  console.log(declare(name, extractSchemas.get(findFormat(name.toLowerCase()) as Format) as OptionsSchema));
