import { randomUUID } from 'node:crypto';
import { type Metadata, type Protocol, toLines } from '../log/actions.ts';
import type { Site } from '../log/log.ts';
import { entryName } from '../log/names.ts';
import { putOnce } from '../store/put-once.ts';
import { layoutOf } from './layout.ts';
import { parseCreation } from './parse-creation.ts';
import { typesIn } from './schema.ts';

/** What Spark gives a new table, and every engine reads and writes. */
const PLAIN: Protocol = { minReaderVersion: 1, minWriterVersion: 2 };
const WITH_LOCAL_TIMES: Protocol = {
  minReaderVersion: 3,
  minWriterVersion: 7,
  readerFeatures: ['timestampNtz'],
  writerFeatures: ['appendOnly', 'invariants', 'timestampNtz'],
};

/** Writes a table's first version. Gives false if another writer has. */
export async function createTable({ store, engine }: Site, body: string): Promise<boolean> {
  const { fields, partitionColumns } = await parseCreation(body, engine);
  const schema = { type: 'struct', fields } as const;
  const protocol = typesIn(schema).includes('timestamp_ntz') ? WITH_LOCAL_TIMES : PLAIN;
  const timestamp = Date.now();
  const metadata: Metadata = {
    id: randomUUID(),
    format: { provider: 'parquet', options: {} },
    schemaString: JSON.stringify(schema),
    partitionColumns,
    configuration: {},
    createdTime: timestamp,
  };
  layoutOf({ protocol, metadata }, store.label);
  const commitInfo = { timestamp, operation: 'CREATE TABLE', operationParameters: {}, engineInfo: 'Penstock' };
  return putOnce(store, entryName(0), toLines([{ commitInfo }, { protocol }, { metaData: metadata }]));
}
