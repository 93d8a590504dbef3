import { resolve } from 'node:path';
import { PenstockError } from '../../../src/core/errors.ts';
import { accessOf } from '../../s3/access.ts';
import { serviceOptions } from '../../s3/options.ts';
import { WritableBucket } from '../../s3/writable-bucket.ts';
import type { DeltaOptions } from '../definition.ts';
import { BucketStore } from './bucket-store.ts';
import { DirectoryStore } from './directory-store.ts';
import type { Store } from './store.ts';

/** No message here quotes the URL, which may have had a secret put in it. */
export function openStore(options: DeltaOptions, directory: string): Store {
  const { url } = options;
  if (!/^[a-z][a-z\d+.-]+:\//i.test(url)) {
    const stray = Object.entries(serviceOptions).find(([name, schema]) => name in options && !('default' in schema));
    if (stray) throw new PenstockError(`${stray[0].toUpperCase()} needs a URL such as 's3://bucket/prefix'.`);
    return new DirectoryStore(resolve(directory, url));
  }
  const [, bucket, prefix = ''] = /^s3a?:\/\/([\w.-]+)(?:\/([^?#]*))?$/i.exec(url) ?? [];
  if (!bucket) throw new PenstockError("URL takes a folder or 's3://bucket/prefix', with no user, password or query.");
  const root = prefix.replace(/\/+$/, '');
  const requests = new WritableBucket(accessOf({ ...options, bucket }), () => {});
  return new BucketStore({ name: bucket, requests, isConditional: false }, root && `${root}/`);
}
