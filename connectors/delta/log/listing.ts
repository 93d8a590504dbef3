import type { Store } from '../store/store.ts';
import { LAST_CHECKPOINT, LOG, padded } from './names.ts';

export interface LogCheckpoint {
  readonly version: number;
  readonly names: readonly string[];
}

export interface Listing {
  /** The last complete one. */
  readonly checkpoint?: LogCheckpoint;
  /** The last version that any file speaks of, or -1. */
  readonly version: number;
}

const LOG_FILE =
  /^(\d{20})\.(?:json|(checkpoint)\.(?:parquet|\d{10}\.(\d{10})\.parquet|[\da-f-]{36}\.(?:json|parquet)))$/;

/** Finds where to start reading the log for version `upTo`. */
export async function listLog(store: Store, upTo = Number.POSITIVE_INFINITY): Promise<Listing> {
  // The hint only shortens the listing. It may be stale, half written or missing.
  const hint = Number(/"version"\s*:\s*(\d+)/.exec(String(await store.read(LAST_CHECKPOINT)))?.[1]);
  const recent = hint <= upTo ? summarise(await store.list(LOG, padded(hint)), upTo) : undefined;
  return recent?.checkpoint ? recent : summarise(await store.list(LOG), upTo);
}

function summarise(names: readonly string[], upTo: number): Listing {
  const parts = new Map<string, string[]>();
  let checkpoint: LogCheckpoint | undefined;
  let version = -1;
  for (const name of names) {
    const [, digits, isCheckpoint, count] = LOG_FILE.exec(name) ?? [];
    if (!(Number(digits) <= upTo)) continue;
    version = Number(digits);
    if (!isCheckpoint) continue;
    const key = count ? `${version} ${count}` : name;
    const found = [...(parts.get(key) ?? []), `${LOG}/${name}`];
    parts.set(key, found);
    if (found.length === Number(count ?? 1)) checkpoint = { version, names: found };
  }
  return { checkpoint, version };
}
