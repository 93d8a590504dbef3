import { map, type Observable } from 'rxjs';
import { messageOf, PenstockError } from '../../src/core/errors.ts';
import type { FileStore } from '../files/store.ts';
import { follow } from '../kafka/follow.ts';
import type { KafkaOptions } from '../kafka/options.ts';
import { settingsOf } from '../kafka/settings.ts';
import { keysCreated } from './events.ts';
import type { KeySpace } from './key-space.ts';
import { noticing } from './noticing-store.ts';
import { MONITOR, type S3Options } from './options.ts';

/** Notifications can be lost on their way to Kafka, so the bucket is still listed now and then. */
const LEAST_SWEEP_MS = 300_000;
const REFRESH_SECONDS = 5;

/** Gives what makes a bucket's store find new objects by the event notifications in a topic, in place of polling. */
export async function monitorOf(
  options: S3Options,
  keys: KeySpace,
  directory: string,
): Promise<(store: FileStore) => FileStore> {
  if (!options.monitor_bootstrap_servers || !options.monitor_topic)
    throw new PenstockError('MONITOR KAFKA needs BOOTSTRAP_SERVERS and TOPIC.');
  const own = Object.entries(options).flatMap(([name, value]) =>
    name.startsWith(MONITOR) ? [[name.slice(MONITOR.length), value]] : [],
  );
  const kafka = { ...Object.fromEntries(own), refresh_seconds: REFRESH_SECONDS } as KafkaOptions;
  const settings = await settingsOf(kafka, directory).catch((error: unknown) => {
    throw new PenstockError(`MONITOR KAFKA: ${messageOf(error)}`);
  });

  const noticesOf = (warn: (message: string) => void): Observable<string[]> => {
    let hasWarned = false;
    const namesIn = (message: string): string[] => {
      const created = keysCreated(message, options.bucket);
      if (!created && !hasWarned) warn(`${settings.topics} has messages that are not S3 event notifications`);
      hasWarned ||= !created;
      return (created ?? []).map((key) => keys.nameOf(key)).filter((name) => keys.selects(name));
    };
    return follow(settings).pipe(map((messages) => messages.flatMap(namesIn)));
  };
  return (store) => ({
    ...noticing(store, noticesOf),
    sweepIntervalMs: (tookMs) => Math.max(store.sweepIntervalMs(tookMs), options.sweep_seconds ? 0 : LEAST_SWEEP_MS),
  });
}
