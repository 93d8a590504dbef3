import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Admin, type Kafka, type Producer, type ProducerConfig } from 'kafkajs';

/** librdkafka's mock makes a topic of this many partitions when one is first written to. */
export const MOCK_PARTITIONS = 4;
/** kafkajs's 5 s are too few for a topic of hundreds of partitions. */
const ADMIN_MS = 25_000;

/** The brokers in `KAFKA_BROKERS`, or else a mock cluster of librdkafka's, which kcat runs. For tests and benchmarks. */
export class KafkaCluster {
  readonly servers: string;
  readonly admin: Admin;
  readonly producer: Producer;
  protected readonly client: Kafka;
  private readonly mock: ChildProcess | undefined;
  private readonly topics = new Set<string>();

  constructor(servers: string, mock?: ChildProcess) {
    this.servers = servers;
    this.mock = mock;
    this.client = new kafkajs.Kafka({
      brokers: servers.split(','),
      logLevel: kafkajs.logLevel.NOTHING,
      retry: { initialRetryTime: 50, retries: 10 },
    });
    this.admin = this.client.admin();
    this.producer = this.createProducer();
  }

  get isMock(): boolean {
    return this.mock !== undefined;
  }

  static async open(servers = process.env.KAFKA_BROKERS): Promise<KafkaCluster> {
    const [address, mock] = servers ? [servers] : await startMock();
    const cluster = new this(address, mock);
    await Promise.all([cluster.admin.connect(), cluster.producer.connect()]);
    return cluster;
  }

  createProducer(config: ProducerConfig = {}): Producer {
    return this.client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, ...config });
  }

  async createTopic(
    numPartitions = MOCK_PARTITIONS,
    topic = `penstock-${randomBytes(6).toString('hex')}`,
    config: Readonly<Record<string, string>> = {},
  ): Promise<string> {
    const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
    if (this.mock) await this.admin.fetchTopicMetadata({ topics: [topic] });
    else {
      const request = { topics: [{ topic, numPartitions, configEntries }], waitForLeaders: false, timeout: ADMIN_MS };
      // A topic of the same name may still be on its way out.
      while (!(await this.admin.createTopics(request))) await sleep(50);
      while (!(await this.admin.listTopics()).includes(topic)) await sleep(20);
    }
    this.topics.add(topic);
    return topic;
  }

  async deleteTopic(topic: string): Promise<void> {
    this.topics.delete(topic);
    if (this.mock) return;
    await this.admin.deleteTopics({ topics: [topic], timeout: ADMIN_MS });
    while ((await this.admin.listTopics()).includes(topic)) await sleep(20);
  }

  /** Deletes the topics that it made. */
  async close(): Promise<void> {
    try {
      for (const topic of this.topics) await this.deleteTopic(topic);
      await Promise.all([this.admin.disconnect(), this.producer.disconnect()]);
    } finally {
      this.mock?.kill('SIGKILL');
    }
  }
}

/** The mock lives as long as kcat's input is open, and takes the place of the broker that kcat is given. */
function startMock(): Promise<[string, ChildProcess]> {
  const child = spawn('kcat', ['-P', '-b', '127.0.0.1:1', '-t', 'keepalive', '-X', 'test.mock.num.brokers=2']);
  return new Promise((resolve, reject) => {
    let log = '';
    child.on('error', reject).on('exit', () => reject(new Error(`kcat ended: ${log}`)));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      log += text;
      const servers = /replaced with (\S+)\n/.exec(log)?.[1];
      if (servers) resolve([servers, child]);
    });
  });
}
