import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { GivenMessage } from '../../../connectors/inline/messages.ts';
import { PenstockError } from '../../core/errors.ts';
import { type JsonObject, parseObject } from '../../core/json.ts';
import { partitionName } from '../../core/message.ts';

const ENVELOPES = '.messages.jsonl';
const ZONED_TIME = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+]\d\d:\d\d)$/;

type Unnumbered = Omit<GivenMessage, 'offset'>;

/** The messages in a folder's files, in the order of their names. A line is a value, or in some files a whole message. */
export async function fixtureMessages(folder: string, topic: string): Promise<GivenMessage[]> {
  const messages: GivenMessage[] = [];
  const ends = new Map<string, number>();
  for (const name of (await readdir(folder)).filter((each) => !each.startsWith('.')).sort()) {
    // Latin-1 keeps every byte as it is.
    const lines = (await readFile(join(folder, name), 'latin1')).split(/\r?\n/);
    for (const [index, line] of lines.entries()) {
      if (line === '') continue;
      const value = Buffer.from(line, 'latin1');
      const message = name.endsWith(ENVELOPES)
        ? messageOf(parseObject(value.toString()) ?? {}, topic)
        : { stream: partitionName(topic, 0), value };
      if (!message)
        throw new PenstockError(
          `${name}, line ${index + 1}: a message is an object with a value, which is a string or null. It may have a key, headers, a topic, a partition and a timestamp such as "2025-03-01T12:00:00Z".`,
        );
      const offset = ends.get(message.stream) ?? 0;
      ends.set(message.stream, offset + 1);
      messages.push({ ...message, offset });
    }
  }
  return messages;
}

const isText = (value: unknown): value is string | null => value === null || typeof value === 'string';

/** A value is a string, since parsing and writing JSON again would change its numbers. */
function messageOf(envelope: JsonObject, usualTopic: string): Unnumbered | undefined {
  const { value, key = null, headers = {}, topic = usualTopic, partition = 0, timestamp, ...others } = envelope;
  const time = typeof timestamp === 'string' && ZONED_TIME.test(timestamp) ? Date.parse(timestamp) : undefined;
  const isSound =
    isText(value) &&
    isText(key) &&
    headers?.constructor === Object &&
    Object.values(headers).every(isText) &&
    typeof topic === 'string' &&
    Number.isInteger(partition) &&
    (timestamp === undefined || Number.isFinite(time)) &&
    Object.keys(others).length === 0;
  if (!isSound) return undefined;
  const stream = partitionName(topic, partition as number);
  return { stream, value, key, headers: headers as GivenMessage['headers'], timestamp: time };
}
