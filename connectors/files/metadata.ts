import { BIGINT, TEXT } from '../../src/core/column-type.ts';
import type { FileVersion } from './store.ts';

const PARTITION = 'hive_partition:';
/** What Hive and Spark write for NULL. */
const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__';

/** `line_number` and `record_number` differ by record, so extraction supplies them. */
export const fileMetadata = {
  filename: TEXT,
  relative_filename: TEXT,
  file_modified_timestamp: TEXT,
  file_created_timestamp: TEXT,
  line_number: BIGINT,
  record_number: BIGINT,
  [PARTITION]: TEXT,
};

export function metadataOf(file: FileVersion, root: string, key: string): string | null {
  if (key === 'filename') return file.name;
  if (key === 'relative_filename') return file.name.startsWith(root) ? file.name.slice(root.length) : file.name;
  if (key.startsWith(PARTITION)) return partitionOf(file.name, key.slice(PARTITION.length));
  if (key === 'file_created_timestamp') return new Date(file.created ?? file.modified).toISOString();
  return key === 'file_modified_timestamp' ? new Date(file.modified).toISOString() : null;
}

/** The value in the last folder called `name=value`. */
function partitionOf(path: string, name: string): string | null {
  const folders = path.split('/').slice(0, -1);
  const value = folders.findLast((folder) => folder.startsWith(`${name}=`))?.slice(name.length + 1);
  if (value === undefined || value === NULL_PARTITION) return null;
  try {
    return decodeURIComponent(value);
  } catch {
    // A writer that escapes nothing may leave a bare percent sign.
    return value;
  }
}
