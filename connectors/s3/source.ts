import type { Source } from '../../src/core/source.ts';
import { sourceOfFiles } from '../files/source.ts';
import type { FileStore, StoreContext } from '../files/store.ts';
import { accessOf } from './access.ts';
import { Bucket } from './bucket.ts';
import { BucketStore } from './bucket-store.ts';
import { KeySpace } from './key-space.ts';
import type { S3Options } from './options.ts';

export function createSource(options: S3Options): Source {
  const access = accessOf(options);
  const keys = new KeySpace(options);
  const { root, sequence } = keys;
  const createStore = ({ count }: StoreContext): FileStore => new BucketStore(new Bucket(access, count), keys, options);
  return sourceOfFiles(`s3:${access.endpoint ?? ''} ${keys.label}`, { options, root, sequence, createStore });
}
