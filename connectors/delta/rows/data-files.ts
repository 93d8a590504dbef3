import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Failure } from '../../../src/core/errors.ts';
import { grouped } from '../../../src/core/names.ts';
import { ROW_NUMBER } from '../../../src/core/sql-engine.ts';
import { quoteName, quoteText } from '../../../src/core/sql-text.ts';
import type { TableRows } from '../../../src/core/target.ts';
import { concurrently } from '../../files/concurrently.ts';
import type { AddFile } from '../log/actions.ts';
import type { Site } from '../log/log.ts';
import { withScratch } from '../store/scratch.ts';
import { AT_ONCE } from '../store/store.ts';
import type { Layout } from '../table/layout.ts';
import { faultOf } from './faults.ts';
import { folderOf, partitionText } from './partitions.ts';
import { type Entries, statisticsOf } from './statistics.ts';

/** A row of what COPY returns. */
type Written = [
  path: string,
  rows: number,
  size: number,
  footerSize: number,
  columns: Entries<Entries<string>>,
  partition: Entries<string | null> | null,
];

/** Each file's action is held in memory until the commit. */
const MOST_PARTITIONS = 10_000;
const CODECS: Readonly<Record<string, string | undefined>> = {
  none: 'uncompressed',
  uncompressed: 'uncompressed',
  gzip: 'gzip',
  zstd: 'zstd',
};

/** The rows of all blocks, with `ROW_NUMBER` and every column of the table in its own type. */
export function relationOf({ columns }: Layout, blocks: readonly TableRows[]): string {
  const queries = blocks.map((block) => {
    const items = columns.map(({ column: { name, type }, paddedTo }) => {
      const value = `CAST(${block.columns.includes(name) ? quoteName(name) : 'NULL'} AS ${type.sql})`;
      return `${paddedTo ? `rpad(${value}, ${paddedTo}, ' ')` : value} AS ${quoteName(name)}`;
    });
    return `SELECT ${ROW_NUMBER}, ${items} FROM (${block.query})`;
  });
  return `(${queries.join(' UNION ALL ')})`;
}

/** Stores a relation's rows as Parquet files, durably. Each file's name is added to `made` before it is written. */
export async function writeDataFiles(site: Site, layout: Layout, relation: string, made: string[]): Promise<AddFile[]> {
  const { engine, store, dataDirectory } = site;
  await checkPartitionCount(site, layout, relation);
  return withScratch(dataDirectory, async (folder) => {
    const written = (await engine.query(copyStatement(layout, relation, join(folder, 'rows')))) as unknown as Written[];
    const failures: unknown[] = [];
    // Every upload ends before a failure is thrown, so that none outlasts the clean-up.
    const files = await concurrently<Written, AddFile>(
      written,
      AT_ONCE,
      async ([path, rows, size, , columns, keys]) => {
        if (rows === 0 || failures.length > 0) return undefined;
        const values = layout.metadata.partitionColumns.map(
          (name, index) => [name, keys?.find(({ key }) => key === keyName(index))?.value ?? null] as const,
        );
        const name = `${folderOf(values)}part-${randomUUID()}.parquet`;
        made.push(name);
        await store.upload(name, path).catch((error: unknown) => failures.push(error));
        return {
          path: encodeURI(name),
          partitionValues: Object.fromEntries(values),
          size,
          modificationTime: Date.now(),
          dataChange: true,
          stats: statisticsOf(layout, rows, columns),
        };
      },
    );
    if (failures.length > 0) throw failures[0];
    return files;
  });
}

const keyName = (index: number): string => `#partition${index}`;

/** The runtime halves a batch that fails as `row`, so one with too many partitions becomes several commits. */
async function checkPartitionCount({ engine }: Site, { partitions }: Layout, relation: string): Promise<void> {
  if (partitions.length === 0) return;
  const names = partitions.map(({ column }) => quoteName(column.name));
  const [[count]] = await engine.query(`SELECT count(DISTINCT hash(${names})) FROM ${relation}`);
  if ((count as number) > MOST_PARTITIONS)
    throw new Failure('row', `it gives rows for more than ${grouped(MOST_PARTITIONS)} partitions`);
}

function copyStatement(layout: Layout, relation: string, path: string): string {
  const checked = layout.columns.map((each) => {
    const name = quoteName(each.column.name);
    const fault = faultOf(layout, each);
    const failure = `error(${quoteText(`${each.column.name}: `)} || ${fault})`;
    return fault ? `CASE WHEN ${fault} IS NULL THEN ${name} ELSE ${failure} END AS ${name}` : name;
  });
  const keys = layout.partitions.map((_, index) => quoteName(keyName(index)));
  const items = [
    ...layout.stored.map(({ column }) => quoteName(column.name)),
    ...layout.partitions.map(({ column }, index) => `${partitionText(column)} AS ${keys[index]}`),
  ];
  const codec = CODECS[layout.metadata.configuration?.['delta.parquet.compression.codec']?.toLowerCase() ?? ''];
  return `COPY (SELECT ${items} FROM (SELECT ${checked} FROM ${relation})) TO ${quoteText(path)}
    (FORMAT parquet, COMPRESSION ${codec ?? 'snappy'}, PARQUET_VERSION v1, WRITE_BLOOM_FILTER false, RETURN_STATS
     ${keys.length > 0 ? `, PARTITION_BY (${keys}), HIVE_FILE_PATTERN false` : ''})`;
}
