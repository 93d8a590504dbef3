import { BIGINT, TEXT } from '../../src/core/column-type.ts';
import type { FileVersion } from './store.ts';

/** `line_number` differs by record, so extraction supplies it. */
export const fileMetadata = { filename: TEXT, file_modified_timestamp: TEXT, line_number: BIGINT };

export function metadataOf(file: FileVersion, key: string): string | null {
  if (key === 'filename') return file.name;
  return key === 'file_modified_timestamp' ? new Date(file.modified).toISOString() : null;
}
