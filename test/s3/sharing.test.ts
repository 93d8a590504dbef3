import { NEVER, of, throwError } from 'rxjs';
import { expect, test, vi } from 'vitest';
import { sharedStore } from '../../connectors/s3/shared-store.ts';

function listerOf(files, { posted = of([]), horizons = new Map() } = {}) {
  const bucket = { list: vi.fn(async () => ({ files, problems: [] })), wakeUps: () => NEVER };
  const post = vi.fn(async () => {});
  const store = sharedStore(bucket, { hasListing: true, owns: () => false, horizons, post, posted });
  return { bucket, store, sweep: () => store.list().then(() => post.mock.lastCall[0]) };
}

test('an owner is told of each upload once, even of the same bytes, and not of what it has loaded', async () => {
  const files = ['loaded', 'new'].map((name) => ({ name, size: 2, version: 'etag', modified: 1000 }));
  const horizons = new Map([['id', { name: 'loaded', place: { position: 2, source: { version: 'etag' } } }]]);
  const { sweep } = listerOf(files, { horizons });
  expect([await sweep(), await sweep()]).toEqual([['new'], []]);
  files[1] = { ...files[1], modified: 2000 };
  expect([await sweep(), await sweep()]).toEqual([['new'], []]);
});

test('the bucket is not listed while notices cannot be heard', async () => {
  const { bucket, store } = listerOf([], { posted: throwError(() => new Error('no brokers')) });
  store.wakeUps().subscribe({ error: () => {} });
  await expect(store.list()).rejects.toThrow('no brokers');
  expect(bucket.list).not.toHaveBeenCalled();
});
