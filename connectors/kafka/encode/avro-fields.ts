import avsc, { type Schema as Declaration, type Type, type types } from 'avsc';
import { listType, mapType, structType, TEXT } from '../../../src/core/column-type.ts';
import type { Vector } from '../../../src/core/vector.ts';
import type { ByteWriter } from '../records/byte-writer.ts';
import { type AvroWriter, decimalWriter, enumWriter, fixedWriter, SCALARS, type WriteRow } from './avro-scalars.ts';
import { Refusal } from './row-format.ts';
import { childrenOf, int32sOf, isNull, slicesOf } from './vectors.ts';

export interface AvroField {
  readonly name: string;
  /** Or why no column can stand for it. */
  readonly writer: AvroWriter | string;
  /** What is written where it is not given: its default, or null if it takes that. */
  readonly fallback: Uint8Array | undefined;
}

const WIDEST_DECIMAL = 38;

class Unwritable extends Error {}

/** avsc drops a logical type that it has no class for. */
class Logical extends avsc.types.LogicalType {
  readonly declared: { readonly logicalType: string; readonly precision?: number; readonly scale?: number };

  constructor(declaration: Declaration, options: unknown) {
    super(declaration, options);
    this.declared = declaration as Logical['declared'];
  }

  override _fromValue(value: unknown): unknown {
    return value;
  }

  override _toValue(value: unknown): unknown {
    return value;
  }
}

const LOGICAL_NAMES = ['decimal', ...[...SCALARS.keys()].flatMap((key) => key.split(' ').slice(1))];
const logicalTypes = Object.fromEntries(LOGICAL_NAMES.map((name) => [name, Logical]));

/** The fields of the last of some schemas, each of which may use the names in those before it. */
export function fieldsOf(texts: readonly string[]): AvroField[] {
  const options = { registry: Object.create(null), logicalTypes, wrapUnions: true, omitRecordMethods: true };
  const record = texts.map((text) => avsc.Type.forSchema(JSON.parse(text), { ...options })).at(-1);
  if (!(record instanceof avsc.types.RecordType)) throw new Error('it is not a record');
  return record.fields.map((field) => {
    const { name, type } = field;
    const given = field.defaultValue();
    const fallback = given !== undefined || type.isValid(null) ? type.toBuffer(given ?? null) : undefined;
    try {
      return { name, fallback, writer: valueWriter(type, [record]) };
    } catch (error) {
      if (!(error instanceof Unwritable)) throw error;
      return { name, fallback, writer: error.message };
    }
  });
}

/** A writer that also deals with NULL. `within` has the records that it is inside. */
function valueWriter(type: Type, within: readonly Type[]): AvroWriter {
  const isUnion = type instanceof avsc.types.WrappedUnionType;
  const branches = isUnion ? (type as types.WrappedUnionType).types : [type];
  const nullBranch = branches.findIndex(({ typeName }) => typeName === 'null');
  const [branch, ...others] = [...branches.keys()].filter((index) => index !== nullBranch);
  if (branch === undefined) throw new Unwritable('it can only be null');
  if (others.length > 0) throw new Unwritable('it has a union of several types');
  const present = presentWriter(branches[branch], within);
  return {
    type: present.type,
    bind(vector, out) {
      const write = present.bind(vector, out);
      return (row) => {
        if (!isNull(vector, row)) {
          if (isUnion) out.varint(branch);
          write(row);
        } else if (nullBranch < 0) throw new Refusal('the schema does not allow NULL');
        else out.varint(nullBranch);
      };
    },
  };
}

function presentWriter(type: Type, within: readonly Type[]): AvroWriter {
  if (type instanceof Logical) return logicalWriter(type) ?? presentWriter(type.underlyingType, within);
  switch (type.typeName) {
    case 'fixed':
      return fixedWriter((type as types.FixedType).size);
    case 'enum':
      return enumWriter((type as types.EnumType).symbols);
    case 'array': {
      const items = valueWriter((type as types.ArrayType).itemsType, within);
      return {
        type: listType(items.type),
        bind: (vector, out) => blocksOf(vector, out, items.bind(childrenOf(vector)[0], out)),
      };
    }
    case 'map':
      return mapWriter(valueWriter((type as types.MapType).valuesType as Type, within));
    default:
      return SCALARS.get(type.typeName) ?? recordWriter(type as types.RecordType, within);
  }
}

/** The specification has a logical type on the wrong type ignored. */
function logicalWriter({ declared, underlyingType: stored }: Logical): AvroWriter | undefined {
  const { logicalType, precision = 0, scale = 0 } = declared;
  if (logicalType !== 'decimal') return SCALARS.get(`${stored.typeName} ${logicalType}`);
  if (stored.typeName !== 'bytes' && stored.typeName !== 'fixed') return undefined;
  const digits = Math.min(precision, WIDEST_DECIMAL);
  if (![digits, scale].every(Number.isInteger) || digits < 1 || scale < 0 || scale > digits)
    throw new Unwritable('no DECIMAL has its precision and scale');
  return decimalWriter(digits, scale, (stored as types.FixedType).size);
}

function mapWriter(values: AvroWriter): AvroWriter {
  return {
    type: mapType(TEXT, values.type),
    bind(vector, out) {
      const [keys, held] = childrenOf(childrenOf(vector)[0]);
      const keyAt = slicesOf(keys);
      const writeValue = values.bind(held, out);
      return blocksOf(vector, out, (entry) => {
        out.sized(keyAt(entry));
        writeValue(entry);
      });
    },
  };
}

function blocksOf(lists: Vector, out: ByteWriter, writeItem: WriteRow): WriteRow {
  const offsets = int32sOf(lists);
  return (row) => {
    if (offsets[row + 1] > offsets[row]) out.varint(offsets[row + 1] - offsets[row]);
    for (let item = offsets[row]; item < offsets[row + 1]; item++) writeItem(item);
    out.byte(0);
  };
}

function recordWriter(record: types.RecordType, within: readonly Type[]): AvroWriter {
  if (within.includes(record)) throw new Unwritable('it is recursive');
  const members = record.fields.map(({ name, type }) => ({ name, ...valueWriter(type, [...within, record]) }));
  return {
    type: structType(members.map(({ name, type }) => ({ name, type }))),
    bind(vector, out) {
      const writers = members.map(({ bind }, index) => bind(childrenOf(vector)[index], out));
      return (row) => {
        for (const write of writers) write(row);
      };
    },
  };
}
