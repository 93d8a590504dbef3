import { Observable } from 'rxjs';
import type { MessageSlice, Slice, Source, SourceContext, StreamRead } from '../../src/core/source.ts';

/** A read of what is in memory, which has nothing to recognise, cancel or finish. */
export function givenRead(read: Pick<StreamRead, 'streamId' | 'name' | 'from' | 'metadata'>): StreamRead {
  return { ...read, mark: () => null, cancel() {}, finish() {} };
}

/** A source that gives these slices, and ends. */
export function givenSource(
  fingerprint: string,
  slicesFor: (context: SourceContext) => Iterable<Slice | MessageSlice>,
): Source {
  return {
    fingerprint,
    open: (context) =>
      new Observable((subscriber) => {
        const give = async (): Promise<void> => {
          for (const slice of slicesFor(context)) {
            await context.credits.acquire((slice.kind === 'slice' ? slice : slice.parcel).bytes.length);
            if (subscriber.closed) return;
            subscriber.next(slice);
          }
          subscriber.next({ kind: 'caught-up' });
          subscriber.complete();
        };
        give().catch((error: unknown) => subscriber.error(error));
      }),
  };
}
