import { Failure } from '../../../src/core/errors.ts';
import { matchName } from '../../../src/core/names.ts';
import type { TableColumn } from '../../../src/core/target.ts';
import { type Metadata, parseStored } from '../log/actions.ts';
import type { Snapshot } from '../log/log.ts';
import { unhonouredRule, unknownFeature } from './features.ts';
import { allFields, DECLARED_TEXT, type DeltaField, toColumnType } from './schema.ts';

export interface LayoutColumn {
  readonly column: TableColumn;
  readonly field: DeltaField;
  /** It is a CHAR, whose values are padded to this length. */
  readonly paddedTo?: number;
}

/** How a table's rows are stored. */
export interface Layout {
  readonly metadata: Metadata;
  readonly columns: readonly LayoutColumn[];
  /** Those that the data files hold. */
  readonly stored: readonly LayoutColumn[];
  readonly partitions: readonly LayoutColumn[];
  readonly isClustered: boolean;
}

export function refuseTable(label: string, reason: string): never {
  throw new Failure('fatal', `Penstock cannot write to the Delta table ${label}, which has ${reason}.`);
}

/** Refuses a table that an append could break. */
export function layoutOf({ protocol, metadata }: Pick<Snapshot, 'protocol' | 'metadata'>, label: string): Layout {
  const { fields } = parseStored<{ fields: DeltaField[] }>(metadata.schemaString, `The schema of ${label}`);
  const reason = unknownFeature(protocol) ?? unhonouredRule(metadata, fields);
  if (reason) refuseTable(label, reason);
  // A void column holds only NULL, and is never in a file.
  const columns = fields.filter(({ type }) => type !== 'void').map((field) => columnOf(field, label));
  const names = columns.map(({ field }) => field.name);
  const partitions = metadata.partitionColumns.map((name) => {
    const found = columns[matchName(names, name)[0]] as LayoutColumn | undefined;
    if (found && typeof found.field.type === 'string' && found.field.type !== 'binary') return found;
    return refuseTable(label, `a partition column, ${name}, that is not of text, numbers, booleans, dates or times`);
  });
  const stored = columns.filter((column) => !partitions.includes(column));
  if (stored.length === 0) refuseTable(label, 'no column besides its partition columns');
  return {
    metadata,
    columns,
    stored,
    partitions,
    isClustered: protocol.writerFeatures?.includes('clustering') ?? false,
  };
}

function columnOf(field: DeltaField, label: string): LayoutColumn {
  const { name, nullable } = field;
  const type = toColumnType(field.type, (lacking) => refuseTable(label, `the type ${lacking} in column ${name}`));
  if (type.kind !== 'text' && allFields([field]).some(({ metadata }) => metadata?.[DECLARED_TEXT]))
    refuseTable(label, `a CHAR or VARCHAR with a length inside column ${name}`);
  const [, varying, length] = /^(var)?char\((\d+)\)$/i.exec(String(field.metadata?.[DECLARED_TEXT])) ?? [];
  const maxLength = length ? Number(length) : undefined;
  return {
    field,
    column: {
      name,
      type: length ? { ...type, kind: 'text', maxLength } : type,
      nullable,
      hasDefault: false,
      generated: false,
    },
    paddedTo: varying ? undefined : maxLength,
  };
}
