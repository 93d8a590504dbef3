import { unescape as decode } from 'node:querystring';
import { parseObject } from '../../src/core/json.ts';

/** What Amazon and Ceph put in a record's `s3`, and EventBridge in an event's `detail`. */
interface Subject {
  readonly bucket?: { readonly name?: unknown };
  readonly object?: { readonly key?: unknown };
}

interface Event {
  readonly Records?: readonly ({ readonly eventName?: unknown; readonly s3?: Subject } | null)[];
  readonly 'detail-type'?: unknown;
  readonly detail?: Subject;
  /** Set in the message that Amazon sends when notifications are set up. */
  readonly Event?: unknown;
}

/** Reading an object may be an event too, which must not make us look at it again. */
const CREATED = /Object ?Created|(ObjectSynced|Replication):Create/;

/** The keys of the objects that an event notification says were made in a bucket. Undefined if it is no such message. */
export function keysCreated(message: string, bucket: string): string[] | undefined {
  const { Records, detail, 'detail-type': type, Event } = (parseObject(message) ?? {}) as Event;
  const records = Array.isArray(Records) ? Records : detail ? [{ eventName: type, s3: detail }] : undefined;
  if (!records) return Event === 's3:TestEvent' ? [] : undefined;
  return records.flatMap((record: NonNullable<Event['Records']>[number]) => {
    const key = record?.s3?.object?.key;
    const isMeant = CREATED.test(String(record?.eventName)) && record?.s3?.bucket?.name === bucket;
    return isMeant && typeof key === 'string' ? spellingsOf(key) : [];
  });
}

/** Amazon encodes a key as in a form, and other services may not. Looking for a key that is not there does no harm. */
function spellingsOf(key: string): string[] {
  return [...new Set([key, decode(key.replaceAll('+', ' '))])];
}
