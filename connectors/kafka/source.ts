import type { Source } from '../../src/core/source.ts';
import { Cluster } from './cluster.ts';
import { consume } from './consumer.ts';
import { GroupOffsets } from './group-offsets.ts';
import type { KafkaOptions } from './options.ts';
import { locate } from './positions.ts';
import { addressLabel } from './protocol/requests.ts';
import { settingsOf } from './settings.ts';

export async function createSource(options: KafkaOptions, directory: string): Promise<Source> {
  const settings = await settingsOf(options, directory);
  return {
    fingerprint: `kafka:${settings.servers.map(addressLabel).sort()}/${settings.topics}`,

    open: (context) => consume(settings, context),

    acknowledger: (context) => (options.write_offsets ? new GroupOffsets(settings, context) : undefined),

    async survey(context) {
      const { surveyTopics } = await import('./survey.ts');
      const cluster = new Cluster(settings);
      return surveyTopics(cluster, settings, context).finally(() => cluster.close());
    },

    async locate(seek, ledger) {
      const cluster = new Cluster(settings);
      return locate(cluster, settings, seek, ledger).finally(() => cluster.close());
    },
  };
}
