import { KEPT_COLUMNS, type Kept, recordOf } from '../../../connectors/duckdb/kept-records.ts';
import { ownIn } from '../../../connectors/duckdb/schema.ts';
import { errorsIn } from '../../../connectors/duckdb/system-views.ts';
import { messageOf, PenstockError } from '../../core/errors.ts';
import { quoteText } from '../../core/sql-text.ts';
import type { RejectedRecord } from '../../core/target.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import type { WarehouseSession } from '../warehouse-session.ts';

const CHOSEN = 'temp.main._penstock_replay';
const PAGE_BYTES = 16 * 1024 * 1024;
/** What a record weighs besides its own bytes, so that a page has about 4,000 at most. */
const RECORD_BYTES = 4096;

/** Records that one target rejected. */
export interface Page {
  /** Undefined for the warehouse. */
  readonly connection: string | undefined;
  /** A run failed at them. */
  readonly blocking: boolean;
  readonly records: readonly RejectedRecord[];
}

/** The kept records that meet a condition now, each once, in the order that they were rejected. */
export async function* chosenPages(
  { id, database, loads = database }: CatalogEntry,
  condition: string,
  session: WarehouseSession,
): AsyncGenerator<Page> {
  const errors = errorsIn(ownIn(loads), ['stream_id', 'context', 'rejects.rowid AS sequence']);
  const choosing = `CREATE OR REPLACE TEMPORARY TABLE ${CHOSEN} AS
    SELECT *, sum(octet_length(raw) + ${RECORD_BYTES}) OVER (ORDER BY sequence) // ${PAGE_BYTES} AS page
    FROM (
      SELECT DISTINCT ON (connection_name, blocking, stream_id, position, record_number)
        connection_name, blocking, stream_id, source_name, record_number, position, column_name, error_message, context,
        raw_bytes AS raw, sequence
      FROM (FROM (${errors}) WHERE pipeline_id = ${quoteText(id)}) AS pipeline_errors
      WHERE (${await session.names.rewrite(condition)}\n) ORDER BY sequence DESC)
    ORDER BY sequence`;
  await session.query(choosing).catch((error: unknown) => {
    throw new PenstockError(`The records to replay could not be chosen: ${messageOf(error).replaceAll('\n', ' ')}`);
  });
  try {
    const pages = await session.connection.rows<[number, string | null, boolean]>(
      `SELECT DISTINCT CAST(page AS INTEGER), connection_name, blocking FROM ${CHOSEN} ORDER BY ALL`,
    );
    for (const [page, connection, blocking] of pages) {
      const rows = await session.connection.rows<Kept>(
        `SELECT ${KEPT_COLUMNS} FROM ${CHOSEN} WHERE page = ${page} AND blocking = ${blocking}
          AND connection_name IS NOT DISTINCT FROM $1 ORDER BY sequence`,
        [connection],
      );
      yield { connection: connection ?? undefined, blocking, records: rows.map(recordOf) };
    }
  } finally {
    await session.connection.run(`DROP TABLE ${CHOSEN}`);
  }
}
