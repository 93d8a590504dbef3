import { from, switchMap } from 'rxjs';
import type { Source } from '../../src/core/source.ts';
import { openFiles } from '../files/file-source.ts';
import { sourceOfFiles } from '../files/source.ts';
import type { FileStore, StoreContext } from '../files/store.ts';
import { accessOf } from './access.ts';
import { Bucket } from './bucket.ts';
import { BucketStore } from './bucket-store.ts';
import { KeySpace } from './key-space.ts';
import { MONITOR, type S3Options } from './options.ts';

export async function createSource(options: S3Options, directory: string): Promise<Source> {
  const access = accessOf(options);
  const keys = new KeySpace(options);
  const hasMonitor = Object.entries(options).some(([name, value]) => name.startsWith(MONITOR) && value !== undefined);
  const monitored = hasMonitor ? await (await import('./monitor.ts')).monitorOf(options, keys, directory) : undefined;
  const createStore = ({ count }: StoreContext): FileStore => {
    const store = new BucketStore(new Bucket(access, count), keys, options);
    return monitored?.(store) ?? store;
  };
  const settings = { options, root: keys.root, sequence: keys.sequence, createStore };
  const source = sourceOfFiles(`s3:${access.endpoint ?? ''} ${keys.label}`, settings);
  return {
    ...source,
    open(context) {
      const { share } = context;
      if (!share) return source.open(context);
      return from(import('./shared-store.ts')).pipe(
        switchMap(({ sharedStore }) =>
          openFiles({ ...settings, createStore: () => sharedStore(createStore(context), share) }, context),
        ),
      );
    },
  };
}
