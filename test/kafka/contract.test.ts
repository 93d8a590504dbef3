import { describe } from 'vitest';
import { noServer, sharedServer } from '../support/kafka.ts';
import { sourceContract } from '../support/source-contract.ts';

describe.skipIf(noServer())('kafka', () => {
  const open = sharedServer();
  async function openSource() {
    const kafka = await open();
    const topic = await kafka.createTopic(4);
    return {
      source: `KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}'`,
      send: (partition, texts) => kafka.produce(topic, texts, { partition }),
    };
  }
  sourceContract(openSource, ['json']);
});
