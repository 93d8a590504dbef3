import { catchError, concatMap, defer, type Observable } from 'rxjs';
import { Failure } from '../../src/core/errors.ts';
import type { Parcel } from '../../src/core/message.ts';
import type { SourceEvent } from '../../src/core/source.ts';
import { bufferOf } from '../../src/core/vector.ts';
import { boundsAtOffsets } from './bounds.ts';
import { type ConsumerContext, consume } from './consumer.ts';
import { unpack } from './records/unpack.ts';
import type { Settings } from './settings.ts';

const PARCEL_BYTES = 1024 * 1024;
const ignore = (): void => {};

/**
 * The values of the messages that come from now on, for a reader that takes them as hints and keeps no position.
 * The first value is empty, and says that it listens. If it falls behind retention, it fails as in an outage.
 */
export function follow(settings: Settings, owns: (partition: string) => boolean = () => true): Observable<string[]> {
  const fromNow = { ...settings, start: boundsAtOffsets('', 'latest') };
  const context: ConsumerContext = {
    pipelineName: '',
    finite: false,
    credits: { sliceBytes: PARCEL_BYTES, acquire: async () => {}, refund: ignore },
    ledger: { checkpoints: new Map(), note: ignore },
    share: { owns, horizons: new Map() },
    warn: ignore,
    count: ignore,
  };
  return defer(() => {
    let isListening = false;
    const valuesOf = async (event: SourceEvent): Promise<string[]> => {
      isListening = true;
      if (event.kind === 'anchors') event.reads[0].finish({ pending: false });
      return event.kind === 'messages' ? valuesIn(event.parcel) : [];
    };
    return consume(fromNow, context).pipe(
      concatMap(valuesOf),
      catchError((error: unknown) => {
        if (!isListening || (error instanceof Failure && error.kind === 'retry')) throw error;
        throw new Failure('retry', `messages of ${settings.topics} were missed, so the files are listed again`, error);
      }),
    );
  });
}

async function valuesIn(parcel: Parcel): Promise<string[]> {
  const { messages, rest, damage } = await unpack(parcel, PARCEL_BYTES, [], (bytes) => new ArrayBuffer(bytes));
  if (damage) throw new Error(damage.message);
  const { bytes, count, starts, ends } = messages;
  const values = Array.from({ length: count }, (_, row) => bufferOf(bytes).toString('utf8', starts[row], ends[row]));
  return rest ? values.concat(await valuesIn(rest)) : values;
}
