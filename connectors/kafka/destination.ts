import type { BadDataTarget, Destination, DestinationContext, RemoteName } from '../../src/core/destination.ts';
import { PenstockError } from '../../src/core/errors.ts';
import { Cluster, MissingTopic } from './cluster.ts';
import type { BadDataOptions, DestinationOptions } from './destination-options.ts';
import { acquire, checkOwnTopics } from './producing/acquire.ts';
import { RESERVED_COLUMNS } from './producing/row-messages.ts';
import { type ProducerSettings, producerSettingsOf } from './producing/settings.ts';
import { TOPIC_NAME } from './settings.ts';

export async function createDestination(
  options: DestinationOptions,
  { connection, directory, engine }: DestinationContext,
): Promise<Destination> {
  const settings = await producerSettingsOf(options, directory);
  return {
    async describeTable(name) {
      const topic = topicNamed(name, settings, connection);
      const identity = await idOf(topic, settings);
      const fields = await settings.format.columnsOf(topic);
      return {
        schema: '',
        name: topic,
        identity,
        takesAnyColumn: !fields,
        columns: [...(fields ?? []), ...RESERVED_COLUMNS],
      };
    },
    acquire: (key) => acquire(settings, engine, { connection, key, label: key }),
    close: async () => {},
  };
}

/** A destination whose topic for rejected records is the user's own, and is never created. */
export async function createBadDataTarget(
  { topic, ...options }: BadDataOptions,
  { directory, engine }: Pick<DestinationContext, 'directory' | 'engine'>,
): Promise<BadDataTarget> {
  const settings = await producerSettingsOf({ ...options, format: 'json', rejects_topic: topic }, directory);
  return {
    async check() {
      await idOf(topic, settings);
      await checkOwnTopics(settings);
    },
    async acquire(key, label) {
      await idOf(topic, settings);
      return acquire(settings, engine, { connection: 'bad_data_target', key, label });
    },
  };
}

async function idOf(topic: string, settings: ProducerSettings): Promise<string | undefined> {
  const cluster = new Cluster({ ...settings, topics: [topic], readsCommitted: false });
  try {
    return (await cluster.partitions())[0].topicId;
  } catch (error) {
    throw error instanceof MissingTopic ? new PenstockError(error.message) : error;
  } finally {
    cluster.close();
  }
}

function topicNamed(name: RemoteName, { stateTopic }: ProducerSettings, connection: string): string {
  const topic = name.join('.');
  if (name.length > 1)
    throw new PenstockError(`A topic's name with a dot is written in quotes: ${connection}."${topic}".`);
  if (!TOPIC_NAME.test(topic)) throw new PenstockError(`'${topic}' is not a topic's name.`);
  if (topic === stateTopic)
    throw new PenstockError(`Topic ${topic} holds the pipelines' positions, and takes no rows.`);
  return topic;
}
