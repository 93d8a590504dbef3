import { auditTime, buffer, concatMap, connect, EMPTY, filter, ignoreElements, merge, type Observable } from 'rxjs';
import { bytesBefore, type FileVersion } from '../../src/core/files.ts';
import type { Share } from '../../src/core/share.ts';
import type { MarkOrigin } from '../files/mark.ts';
import type { FileStore, WakeUp } from '../files/store.ts';
import { delegating, noticing } from './noticing-store.ts';

const POSTING_MS = 10;

const nameOf = (wakeUp: NonNullable<WakeUp>): string => (typeof wakeUp === 'string' ? wakeUp : wakeUp.name);
const stateOf = (version: string | undefined, bytes: number): string => `${bytes} ${version}`;
/** An object that was deleted before its owner read it may be put again with the same bytes. */
const uploadOf = ({ version, size, modified }: FileVersion): string => `${stateOf(version, size)} ${modified}`;

/**
 * One node's part of a bucket. Each node lists it once when it takes its share, so no file depends on the topic
 * keeping a message. From then on only the node that has the listing looks for files, and posts those of the others.
 */
export function sharedStore(bucket: FileStore, share: Share): FileStore {
  const store = share.hasListing ? postingOthers(bucket, share) : waiting(bucket);
  const told = noticing(store, () => share.posted);
  return {
    ...told,
    selects: (name) => share.owns(name) && store.selects(name),
    async list() {
      const { files, problems } = await told.list();
      return { files: files.filter(({ name }) => share.owns(name)), problems };
    },
    wakeUps: (warn) => merge(told.wakeUps(warn), store.wakeUps(warn)),
  };
}

function waiting(store: FileStore): FileStore {
  return { ...delegating(store), sweepIntervalMs: () => Number.POSITIVE_INFINITY, wakeUps: () => EMPTY };
}

function postingOthers(store: FileStore, share: Share): FileStore {
  // By name, the upload that its owner has been told of, or the state that was loaded to its end.
  let known = new Map(
    Array.from(share.horizons.values(), ({ name, place }) => [
      name,
      stateOf((place.source as MarkOrigin | undefined)?.version, bytesBefore(place)),
    ]),
  );
  const isNews = (file: FileVersion): boolean =>
    known.get(file.name) !== uploadOf(file) && known.get(file.name) !== stateOf(file.version, file.size);
  const isOthers = (wakeUp: WakeUp): wakeUp is NonNullable<WakeUp> =>
    wakeUp !== undefined && !share.owns(nameOf(wakeUp));
  const post = (wakeUps: NonNullable<WakeUp>[]): Promise<void> => {
    for (const each of wakeUps) if (typeof each !== 'string') known.set(each.name, uploadOf(each));
    return share.post(wakeUps.map(nameOf));
  };
  const posting = (others: Observable<NonNullable<WakeUp>>): Observable<never> =>
    others.pipe(buffer(others.pipe(auditTime(POSTING_MS))), concatMap(post), ignoreElements());
  return {
    ...delegating(store),
    async list() {
      const listing = await store.list();
      const others = listing.files.filter(isOthers);
      await share.post(others.filter(isNews).map(nameOf));
      known = new Map(others.map((file) => [file.name, uploadOf(file)]));
      return listing;
    },
    wakeUps: (warn) =>
      store
        .wakeUps(warn)
        .pipe(
          connect((all) => merge(all.pipe(filter((each) => !isOthers(each))), posting(all.pipe(filter(isOthers))))),
        ),
  };
}
