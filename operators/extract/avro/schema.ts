import avsc, { type Schema, type Type } from 'avsc';
import { LOGICAL_NAMES } from './logical.ts';

/** avsc drops a logical type that it has no class for. This one keeps its name and scale, and converts nothing. */
export class Annotated extends avsc.types.LogicalType {
  readonly logicalName: string;
  readonly scale: number;

  constructor(schema: Schema, options: unknown) {
    super(schema, options);
    const { logicalType, scale = 0 } = schema as { logicalType: string; scale?: number };
    this.logicalName = logicalType;
    this.scale = scale;
  }
}

const logicalTypes = Object.fromEntries(LOGICAL_NAMES.map((name) => [name, Annotated]));

/** Parses schemas, each of which may use the names in those before it, and gives the last. */
export function parseSchemas(texts: readonly string[]): Type {
  const options = { registry: Object.create(null), logicalTypes, wrapUnions: true, omitRecordMethods: true };
  // A message is read by its writer's schema, so defaults play no part, and registries hold some that avsc refuses.
  const withoutDefaults = (key: string, value: unknown): unknown => (key === 'default' ? undefined : value);
  return texts.map((text) => avsc.Type.forSchema(JSON.parse(text, withoutDefaults), { ...options })).at(-1) as Type;
}
