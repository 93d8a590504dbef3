import type { Source, SourceContext } from '../../src/core/source.ts';
import { openFiles } from '../files/file-source.ts';
import type { FileStore } from '../files/store.ts';
import { accessOf } from './access.ts';
import { Bucket } from './bucket.ts';
import { BucketStore } from './bucket-store.ts';
import { KeySpace } from './key-space.ts';
import type { S3Options } from './options.ts';

export function createSource(options: S3Options): Source {
  const access = accessOf(options);
  const keys = new KeySpace(options);
  const createStore = ({ count }: SourceContext): FileStore =>
    new BucketStore(new Bucket(access, count), keys, options);
  return {
    fingerprint: `s3:${access.endpoint ?? ''} ${keys.label}`,
    open: (context) => openFiles({ options, sequence: keys.sequence, createStore }, context),
  };
}
