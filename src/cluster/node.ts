import { hash } from 'node:crypto';
import { GroupMembership } from '../../connectors/kafka/group/membership.ts';
import { type Settings as KafkaSettings, settingsOf } from '../../connectors/kafka/settings.ts';
import { messageOf, PenstockError } from '../core/errors.ts';
import { outwardName, pipelineLabel } from '../core/pipeline-label.ts';
import type { ClusterStamp } from '../core/share.ts';
import type { PipelineName } from '../core/target.ts';
import type { Settings } from '../settings/settings.ts';
import { maskSecrets } from '../sql/secrets.ts';
import { tokenize } from '../sql/tokens.ts';
import { checkPipeline, checkStatement } from './refusals.ts';

const REFRESH_SECONDS = 30;

/** This daemon, as one of those that share their pipelines. */
export class ClusterNode {
  readonly checkPipeline = checkPipeline;
  readonly checkStatement = checkStatement;
  private readonly name: string;
  private readonly kafka: KafkaSettings;
  private readonly sessionMs: number;

  private constructor(name: string, kafka: KafkaSettings, sessionMs: number) {
    this.name = name;
    this.kafka = kafka;
    this.sessionMs = sessionMs;
  }

  /** It makes no connection yet. */
  static async open(name: string, settings: Settings): Promise<ClusterNode> {
    const options = {
      bootstrap_servers: [...(settings.cluster_brokers ?? [])],
      config: settings.cluster_kafka_config,
      topic: [`penstock-cluster-${name}`],
      write_offsets: false,
      refresh_seconds: REFRESH_SECONDS,
    };
    const kafka = await settingsOf(options, '.').catch((error: unknown) => {
      throw new PenstockError(`cluster_brokers or cluster_kafka_config cannot be used: ${messageOf(error)}`);
    });
    return new ClusterNode(name, kafka, settings.cluster_session_seconds * 1000);
  }

  membership(pipeline: PipelineName, hasPartitions: boolean): GroupMembership {
    const { kafka, sessionMs } = this;
    const [topic] = kafka.topics as string[];
    const groupId = `${topic}.${outwardName(pipeline).toLowerCase()}`;
    return new GroupMembership({ ...kafka, topics: [topic], groupId, sessionMs }, hasPartitions);
  }

  /** Nodes may differ in a definition's spacing, comments, secrets and OR REPLACE. */
  stampOf(definition: string): ClusterStamp {
    const words = tokenize(maskSecrets(definition)).map(({ image }) => image);
    const body = words.slice(words.findIndex((word) => /^(SOURCE|AS)$/i.test(word)) + 1);
    return { name: this.name, definition: hash('sha256', JSON.stringify(body)).slice(0, 24) };
  }

  /** Refuses to move a pipeline's position while other nodes move it too. It must not be running here. */
  async checkAlone(pipeline: PipelineName): Promise<void> {
    const membership = this.membership(pipeline, false);
    if (await membership.isAlone().finally(() => membership.leave())) return;
    throw new PenstockError(
      `Pipeline ${pipelineLabel(pipeline)} runs on other nodes, which move its position. Run STOP PIPELINE on every node first.`,
    );
  }
}
