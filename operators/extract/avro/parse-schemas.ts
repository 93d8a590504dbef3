import avsc, { type Schema as Declaration, type Type, type types } from 'avsc';
import type { AvroOptions } from './options.ts';
import { type Member, type Schema, STRING } from './schema.ts';

/** avsc drops a logical type that it has no class for. This one keeps its name and scale, and converts nothing. */
class Annotated extends avsc.types.LogicalType {
  readonly logicalName: string;
  readonly scale: number;

  constructor(declaration: Declaration, options: unknown) {
    super(declaration, options);
    const { logicalType, scale = 0 } = declaration as { logicalType: string; scale?: unknown };
    this.logicalName = logicalType;
    this.scale = Number(scale);
  }
}

const ON_INTEGERS = new Map<string, Schema>([
  ['date', { kind: 'date' }],
  ...Object.entries({ millis: 3, micros: 6, nanos: 9 }).flatMap(([unit, digits]): [string, Schema][] => [
    [`time-${unit}`, { kind: 'time', digits, isZoned: false }],
    [`timestamp-${unit}`, { kind: 'timestamp', digits, isZoned: true }],
    [`local-timestamp-${unit}`, { kind: 'timestamp', digits, isZoned: false }],
  ]),
]);

const LOGICAL_NAMES = ['decimal', 'big-decimal', 'uuid', 'duration', ...ON_INTEGERS.keys()];
const logicalTypes = Object.fromEntries(LOGICAL_NAMES.map((name) => [name, Annotated]));

const PRIMITIVES: Readonly<Record<string, Schema | undefined>> = {
  null: { kind: 'null', size: 0 },
  boolean: { kind: 'boolean' },
  int: { kind: 'long' },
  long: { kind: 'long' },
  float: { kind: 'float', size: 4 },
  double: { kind: 'float', size: 8 },
  string: STRING,
};

// Writers do not all keep to the specification's rule for names, as avsc does, so it is shown others in hexadecimal.
const DISGUISE = '_hex_';

function disguised(name: unknown): unknown {
  if (typeof name !== 'string') return name;
  const isPlain = /^[a-z_]\w*$/i.test(name) && !name.startsWith(DISGUISE) && !(name in {});
  return isPlain ? name : DISGUISE + Buffer.from(name).toString('hex');
}

function revealed(name: string): string {
  return name.startsWith(DISGUISE) ? Buffer.from(name.slice(DISGUISE.length), 'hex').toString() : name;
}

function acceptable(key: string, value: unknown): unknown {
  // Data is read by its writer's schema, so defaults and aliases play no part, and avsc refuses some that are in use.
  if (key === 'default' || key === 'aliases' || (key === 'name' && value === '')) return undefined;
  if (!Array.isArray(value)) return value;
  if (key === 'fields') return value.map((field) => ({ ...field, name: disguised(field?.name) }));
  return key === 'symbols' ? value.map(disguised) : value;
}

const PROPERTIES = ['kind', 'size', 'digits', 'isZoned', 'scale', 'symbols', 'items', 'branches', 'members'];

/** Gives every schema the same properties, so that the code that walks them meets one shape of object. */
function uniform<Kind extends Schema>(schema: Kind): Kind {
  return Object.assign(Object.fromEntries(PROPERTIES.map((name) => [name, undefined])), schema);
}

/** The specification has a logical type on the wrong type ignored. */
function annotate({ logicalName: name, scale }: Annotated, stored: Schema): Schema {
  const { kind, size } = stored;
  if (kind === 'long') return ON_INTEGERS.get(name) ?? stored;
  if (kind !== 'bytes' && kind !== 'hex') return stored;
  if (name === 'decimal') return { kind: name, scale, size };
  if (name === 'big-decimal' && size === undefined) return { kind: name };
  const fits = (name === 'uuid' && size === 16) || (name === 'duration' && size === 12);
  return fits && kind === 'bytes' ? { kind: name, size } : stored;
}

/** Parses schemas, each of which may use the names in those before it, and gives the last. */
export function parseSchemas(texts: readonly string[], bytesAs: AvroOptions['bytes_as']): Schema {
  const known = new Map<Type, Schema>();

  const recordOf = (type: types.RecordType): Schema => {
    const members: Member[] = [];
    const record = uniform({ kind: 'record' as const, members, size: undefined as number | undefined });
    known.set(type, record);
    for (const field of type.fields) members.push({ name: revealed(field.name), schema: schemaOf(field.type) });
    const size = members.reduce((sum, { schema }) => sum + (schema.size ?? Number.NaN), 0);
    if (Number.isSafeInteger(size)) record.size = size;
    return record;
  };

  const translate = (type: Type): Schema => {
    if (type instanceof Annotated) return annotate(type, schemaOf(type.underlyingType));
    switch (type.typeName) {
      case 'bytes':
      case 'fixed':
        return { kind: bytesAs === 'hex' ? 'hex' : 'bytes', size: (type as types.FixedType).size };
      case 'enum':
        return { kind: 'enum', symbols: (type as types.EnumType).symbols.map((name) => Buffer.from(revealed(name))) };
      case 'array':
        return { kind: 'array', items: schemaOf((type as types.ArrayType).itemsType) };
      case 'map':
        return { kind: 'map', items: schemaOf((type as types.MapType).valuesType as Type) };
      case 'union:wrapped':
        return { kind: 'union', branches: (type as types.WrappedUnionType).types.map(schemaOf) };
      default:
        return PRIMITIVES[type.typeName] ?? recordOf(type as types.RecordType);
    }
  };

  const schemaOf = (type: Type): Schema => {
    const schema = known.get(type) ?? translate(type);
    if (!known.has(type)) known.set(type, uniform(schema));
    return known.get(type) as Schema;
  };

  const options = { registry: Object.create(null), logicalTypes, wrapUnions: true, omitRecordMethods: true };
  const parsed = texts.map((text) => avsc.Type.forSchema(JSON.parse(text, acceptable), { ...options }));
  return schemaOf(parsed.at(-1) as Type);
}
