import { concatenate } from '../../src/core/buffers.ts';
import type { Slice, Source } from '../../src/core/source.ts';
import type { RejectedRecord } from '../../src/core/target.ts';
import { metadataOf } from '../files/metadata.ts';
import { givenRead, givenSource } from './given.ts';

/** The `METADATA()` keys that follow from what is kept of a rejected record. */
export const KEPT_METADATA =
  /^(filename|relative_filename|line_number|hive_partition:.*|topic|partition|offset|#tombstone)$/s;

/** Gives each record of a text file as a stream of its own, which starts in the state that its file was in. */
export function rejectedText(records: readonly RejectedRecord[], root: string): Source {
  return givenSource('rejected', function* (): Generator<Slice> {
    for (const [index, { sourceName: name, position, recordNumber: line, context, raw }] of records.entries()) {
      const read = givenRead({
        streamId: String(index),
        name,
        from: { position, line, format: context },
        metadata: (key) => metadataOf({ name, size: 0, modified: 0, version: '' }, root, key),
      });
      yield { kind: 'slice', read, bytes: concatenate([raw]), end: 'final' };
    }
  });
}

export async function rejectedMessages(records: readonly RejectedRecord[]): Promise<Source> {
  const { givenMessages } = await import('./messages.ts');
  const messages = records.map(({ sourceName, position, raw }) => ({
    stream: sourceName,
    offset: position,
    value: raw,
  }));
  return givenMessages(messages.sort((left, right) => left.offset - right.offset));
}
