import type { Json } from '../../src/core/json.ts';
import type { RejectedRecord } from '../../src/core/target.ts';

/** What a query of `rejects` selects to give a `Kept`. */
export const KEPT_COLUMNS =
  'stream_id, source_name, record_number, position, column_name, error_message, context, to_base64(raw)';

export type Kept = [string, string, number, number, string | null, string, string | null, string];

export function recordOf([
  streamId,
  sourceName,
  recordNumber,
  position,
  column,
  message,
  context,
  raw,
]: Kept): RejectedRecord {
  return {
    streamId,
    sourceName,
    recordNumber,
    position,
    message,
    column: column ?? undefined,
    context: context === null ? undefined : (JSON.parse(context) as Json),
    raw: Buffer.from(raw, 'base64'),
  };
}
