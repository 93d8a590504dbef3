import { quoteName, quoteText } from '../../../src/core/sql-text.ts';

const TEXTS = 'MAP(VARCHAR, VARCHAR)';
const VECTOR = 'STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" INT, sizeInBytes INT, cardinality BIGINT)';
const FILE = `path VARCHAR, partitionValues ${TEXTS}, size BIGINT, dataChange BOOLEAN, deletionVector ${VECTOR},
  baseRowId BIGINT, defaultRowCommitVersion BIGINT`;

/** Each kind of action: its members, and one that it always has. */
const KINDS = {
  protocol: [
    'minReaderVersion INT, minWriterVersion INT, readerFeatures VARCHAR[], writerFeatures VARCHAR[]',
    'minReaderVersion',
  ],
  metaData: [
    `id VARCHAR, name VARCHAR, description VARCHAR, format STRUCT(provider VARCHAR, options ${TEXTS}),
     schemaString VARCHAR, partitionColumns VARCHAR[], createdTime BIGINT, configuration ${TEXTS}`,
    'id',
  ],
  txn: ['appId VARCHAR, version BIGINT, lastUpdated BIGINT', 'appId'],
  domainMetadata: ['domain VARCHAR, configuration VARCHAR, removed BOOLEAN', 'domain'],
  add: [`${FILE}, modificationTime BIGINT, stats VARCHAR, tags ${TEXTS}, clusteringProvider VARCHAR`, 'path'],
  remove: [`${FILE}, deletionTimestamp BIGINT, extendedFileMetadata BOOLEAN`, 'path'],
  sidecar: ['path VARCHAR', 'path'],
} as const;

export type ActionKind = keyof typeof KINDS;

const typeOf = (kind: ActionKind): string => `STRUCT(${KINDS[kind][0]})`;
const listOf = (paths: readonly string[]): string => `[${paths.map(quoteText).join(', ')}]`;

/** A query for the actions of some kinds in local files of one format, with each file's name as `filename`. */
export function actionsQuery(paths: readonly string[], kinds: readonly ActionKind[]): string {
  const names = kinds.map(quoteName);
  const settings = `${listOf(paths)}, filename = true, hive_partitioning = false`;
  const columns = kinds.map((kind) => `${quoteText(kind)}: ${quoteText(typeOf(kind))}`);
  // Another writer's checkpoint may lack a column or a member, and have others.
  const rows = paths[0].endsWith('.json')
    ? `FROM read_json(${settings}, format = 'newline_delimited', columns = {${columns}})`
    : `FROM read_parquet(${settings}, union_by_name = true)
       UNION ALL BY NAME SELECT ${names.map((name) => `NULL AS ${name}`)} WHERE false`;
  const items = kinds.map((kind, index) => {
    const action = `CAST(${names[index]} AS ${typeOf(kind)})`;
    return `CASE WHEN ${action}.${KINDS[kind][1]} IS NOT NULL THEN ${action} END AS ${names[index]}`;
  });
  return `SELECT ${items}, filename FROM (${rows})`;
}
