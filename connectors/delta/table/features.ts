import type { Metadata, Protocol } from '../log/actions.ts';
import { allFields, type DeltaField } from './schema.ts';

/** Features that ask nothing of an append, or are honoured, or are refused below where a table puts them to use. */
const KNOWN_FEATURES = [
  ...['appendOnly', 'changeDataFeed', 'deletionVectors', 'domainMetadata', 'vacuumProtocolCheck', 'v2Checkpoint'],
  ...['typeWidening', 'typeWidening-preview', 'variantType', 'variantType-preview', 'variantShredding'],
  ...['timestampNtz', 'inCommitTimestamp', 'clustering'],
  ...['invariants', 'checkConstraints', 'generatedColumns', 'identityColumns', 'allowColumnDefaults', 'columnMapping'],
];

const COLUMN_RULES: Readonly<Record<string, string>> = {
  'delta.invariants': 'an invariant',
  'delta.generationExpression': 'a generation expression',
  'delta.identity.start': 'an identity',
  CURRENT_DEFAULT: 'a default',
  __COLLATIONS: 'a collation',
};

/** What keeps any commit from being made, if anything. */
export function unknownFeature(protocol: Protocol): string | undefined {
  const { minReaderVersion, minWriterVersion, readerFeatures, writerFeatures } = protocol;
  if (minReaderVersion > 3 || minWriterVersion > 7)
    return `reader version ${minReaderVersion} and writer version ${minWriterVersion}`;
  const name = [...(readerFeatures ?? []), ...(writerFeatures ?? [])].find((each) => !KNOWN_FEATURES.includes(each));
  return name && `the table feature ${name}`;
}

/** What keeps rows from being added, if anything. */
export function unhonouredRule(metadata: Metadata, fields: readonly DeltaField[]): string | undefined {
  const properties = metadata.configuration ?? {};
  if (metadata.format.provider !== 'parquet') return `the file format ${metadata.format.provider}`;
  if ((properties['delta.columnMapping.mode'] ?? 'none').toLowerCase() !== 'none') return 'column mapping';
  if (properties['delta.setTransactionRetentionDuration'])
    return "delta.setTransactionRetentionDuration, under which a pipeline's position expires";
  const constraint = Object.keys(properties).find((name) => name.toLowerCase().startsWith('delta.constraints.'));
  if (constraint) return `the CHECK constraint ${constraint.slice('delta.constraints.'.length)}`;
  for (const field of allFields(fields)) {
    const rule = Object.keys(COLUMN_RULES).find((key) => field.metadata?.[key] !== undefined);
    if (rule) return `${COLUMN_RULES[rule]} on column ${field.name}`;
  }
  return undefined;
}
