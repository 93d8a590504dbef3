import { messageOf, PenstockError } from '../../src/core/errors.ts';
import { type Bounds, boundsAtOffsets, boundsAtTime } from './bounds.ts';
import { withConfig } from './config.ts';
import { type ClientOptions, type KafkaOptions, kafkaOptions } from './options.ts';
import type { Address } from './protocol/requests.ts';
import { type Security, securityOf } from './security.ts';

/** How a source or a destination reaches its cluster. */
export interface ClientSettings extends Security {
  readonly servers: readonly Address[];
  readonly clientId: string;
}

/** A source's options, checked and in the form that they are used in. */
export interface Settings extends ClientSettings {
  readonly topics: readonly string[] | RegExp;
  readonly start: Bounds;
  readonly end: Bounds;
  readonly readsCommitted: boolean;
  readonly groupId: string | undefined;
  readonly refreshMs: number;
}

const DEFAULT_PORT = 9092;
const SERVER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;
export const TOPIC_NAME = /^[\w.-]{1,249}$/;

const items = (list: readonly string[]): string[] => [
  ...new Set(list.flatMap((item) => item.split(',')).map((item) => item.trim())),
];

export async function settingsOf(given: KafkaOptions, directory: string): Promise<Settings> {
  const options = withConfig(given, kafkaOptions);
  const { auto_offset_reset: reset, start_offsets, start_timestamp, end_offsets, end_timestamp } = options;
  if (start_timestamp && (start_offsets || reset))
    throw new PenstockError('START_TIMESTAMP cannot be given with START_OFFSETS or AUTO_OFFSET_RESET.');
  if (end_timestamp && end_offsets) throw new PenstockError('END_TIMESTAMP cannot be given with END_OFFSETS.');
  return {
    topics: topicsOf(options),
    start: start_timestamp
      ? boundsAtTime('START_TIMESTAMP', start_timestamp)
      : boundsAtOffsets('START_OFFSETS', start_offsets ?? reset ?? 'earliest', reset ?? 'earliest'),
    end: end_timestamp
      ? boundsAtTime('END_TIMESTAMP', end_timestamp)
      : boundsAtOffsets('END_OFFSETS', end_offsets ?? 'latest', 'latest'),
    readsCommitted: options.isolation_level !== 'read_uncommitted',
    groupId: options.group_id,
    refreshMs: options.refresh_seconds * 1000,
    ...(await clientSettingsOf(options, directory)),
  };
}

export async function clientSettingsOf(options: ClientOptions, directory: string): Promise<ClientSettings> {
  return {
    servers: items(options.bootstrap_servers).map(addressOf),
    clientId: options.client_id ?? 'penstock',
    ...(await securityOf(options, directory)),
  };
}

function addressOf(server: string): Address {
  const [, bracketed, name, digits] = SERVER.exec(server) ?? [];
  const port = Number(digits ?? DEFAULT_PORT);
  // It is not quoted, since it may be a URL with a password.
  if (!(bracketed ?? name) || port < 1 || port > 65535)
    throw new PenstockError("BOOTSTRAP_SERVERS takes hosts and ports, such as 'one:9092,two:9092'.");
  return { host: bracketed ?? name, port };
}

function topicsOf({ topic, topic_pattern: pattern }: KafkaOptions): Settings['topics'] {
  if (!topic === !pattern) throw new PenstockError('KAFKA needs either TOPIC or TOPIC_PATTERN.');
  if (topic) {
    const wrong = items(topic).find((name) => !TOPIC_NAME.test(name));
    if (wrong !== undefined)
      throw new PenstockError(`'${wrong}' is not a topic's name. For a regular expression, use TOPIC_PATTERN.`);
    return items(topic).sort();
  }
  try {
    return new RegExp(`^(?:${new RegExp(pattern as string).source})$`);
  } catch (error) {
    throw new PenstockError(`TOPIC_PATTERN: ${messageOf(error)}.`);
  }
}
