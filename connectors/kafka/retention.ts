import { Failure } from '../../src/core/errors.ts';
import { plural } from '../../src/core/names.ts';
import type { Cluster } from './cluster.ts';
import type { Log } from './positions.ts';
import { describeConfigs, type TopicConfig } from './protocol/admin.ts';

/** A log with messages still to load, from `next` on. */
export interface Backlog extends Log {
  readonly next: number;
}

/** A message is at risk in this last share of its retention time, or this oldest share of a log that is being cut. */
const MARGIN = 0.25;
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

function duration(ms: number): string {
  const [unit, length] = UNITS.find(([, each]) => ms >= 2 * each) ?? ['second', 1000];
  return plural(Math.round(ms / length), unit);
}

/** Why retention may soon delete what is not loaded, by partition name. */
export async function retentionRisks(cluster: Cluster, backlogs: readonly Backlog[]): Promise<Map<string, string>> {
  const risks = new Map<string, string>();
  if (backlogs.length === 0) return risks;
  const configs = await configsOf(cluster, [...new Set(backlogs.map(({ topic }) => topic))]);
  const deleting = backlogs.filter(({ topic }) => configs.get(topic)?.['cleanup.policy'] !== 'compact');
  const keptMs = (topic: string): number => Number(configs.get(topic)?.['retention.ms'] ?? -1);
  const timed = deleting.filter(({ topic }) => keptMs(topic) > 0);
  const safeFrom = await cluster.offsets(timed, ({ topic }) =>
    Math.max(0, Math.round(Date.now() - keptMs(topic) * (1 - MARGIN))),
  );
  for (const { name, topic, next, earliest, latest } of deleting) {
    const safe = safeFrom.get(name) ?? next;
    const old = (safe < 0 ? latest : safe) - next;
    const isLimitedByTime = keptMs(topic) > 0 && Number(configs.get(topic)?.['retention.bytes']) < 0;
    if (old > 0) {
      const kept = `the topic keeps messages for ${duration(keptMs(topic))}`;
      risks.set(
        name,
        `retention may delete ${plural(old, 'unloaded offset')} within ${duration(keptMs(topic) * MARGIN)}: ${kept}`,
      );
    } else if (!isLimitedByTime && earliest > 0 && next - earliest < (latest - earliest) * MARGIN) {
      const lead = `${plural(next - earliest, 'offset')} ahead of it, with ${plural(latest - next, 'offset')} to load`;
      risks.set(name, `retention has deleted all before offset ${earliest}, and the pipeline is only ${lead}`);
    }
  }
  return risks;
}

/** A reader need not be allowed to see these. Offsets alone then tell the risk. */
async function configsOf(cluster: Cluster, topics: readonly string[]): Promise<Map<string, TopicConfig>> {
  const request = describeConfigs(topics, ['retention.ms', 'retention.bytes', 'cleanup.policy']);
  const answers = await cluster.askAny(request).catch((error: unknown) => {
    if (error instanceof Failure) return [];
    throw error;
  });
  return new Map(answers.filter(({ error }) => error === 0).map(({ topic, config }) => [topic, config]));
}
