import type { Destination, DestinationContext, RemoteName } from '../../src/core/destination.ts';
import { PenstockError } from '../../src/core/errors.ts';
import { Cluster, MissingTopic } from './cluster.ts';
import type { DestinationOptions } from './destination-options.ts';
import { KafkaHold } from './producing/hold.ts';
import { RESERVED_COLUMNS } from './producing/row-messages.ts';
import { type ProducerSettings, producerSettingsOf } from './producing/settings.ts';
import { TOPIC_NAME } from './settings.ts';

export async function createDestination(
  options: DestinationOptions,
  context: DestinationContext,
): Promise<Destination> {
  const settings = await producerSettingsOf(options, context.directory);
  // Each user has connections of its own, so that none is left open and none waits on another's requests.
  const clusterOf = (topics: readonly string[]): Cluster => new Cluster({ ...settings, topics, readsCommitted: false });
  return {
    async describeTable(name) {
      const topic = topicNamed(name, settings, context.connection);
      const cluster = clusterOf([topic]);
      try {
        const [{ topicId }] = await cluster.partitions();
        const fields = await settings.format.columnsOf(topic);
        const columns = [...(fields ?? []), ...RESERVED_COLUMNS];
        return { schema: '', name: topic, identity: topicId, takesAnyColumn: !fields, columns };
      } catch (error) {
        throw error instanceof MissingTopic ? new PenstockError(error.message) : error;
      } finally {
        cluster.close();
      }
    },

    async acquire(pipeline) {
      const cluster = clusterOf([settings.stateTopic, settings.rejectsTopic]);
      try {
        return await KafkaHold.acquire(cluster, settings, context, pipeline);
      } catch (error) {
        cluster.close();
        throw error;
      }
    },

    close: async () => {},
  };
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
