import { recycle } from '../core/buffers.ts';
import { withRejections } from '../core/format.ts';
import type { MessageScanner, Unpacker } from '../core/message.ts';
import type { MessageJob, ScannedMessages, Unscanned } from './worker-messages.ts';

/** A worker's part in extracting messages: the source unpacks them, and the format scans their values. */
export async function scanMessages(
  unpack: Unpacker,
  scanner: MessageScanner,
  { parcel, schemas }: MessageJob,
): Promise<ScannedMessages | Unscanned> {
  for (const [id, schema] of schemas) scanner.learnSchema?.(id, schema);
  const { messages, refusals, ...unpacked } = await unpack(parcel, scanner.capacity);
  const unknownSchemas = scanner.unknownSchemas?.(messages) ?? [];
  if (unknownSchemas.length > 0) return { unknownSchemas, parcel };

  if (messages.bytes.buffer !== parcel.bytes.buffer) recycle([parcel.bytes.buffer]);
  return { ...unpacked, bytes: messages.bytes, records: withRejections(scanner.scanMessages(messages), refusals) };
}
