import { Failure, isTransient } from '../../src/core/errors.ts';
import type { Sighting, Survey, SurveyContext } from '../../src/core/survey.ts';
import type { Cluster } from './cluster.ts';
import { checkContinuity, hasBegun, logsOf, neededOf, offsetsAt, placesAt } from './positions.ts';
import { type Backlog, retentionRisks } from './retention.ts';
import type { Settings } from './settings.ts';

/** Sets each partition's log against its horizon, as a run would before it fetched. */
export async function surveyTopics(cluster: Cluster, settings: Settings, context: SurveyContext): Promise<Survey> {
  const { checkpoints, pipelineName } = context;
  const logs = await logsOf(cluster, await cluster.partitions());
  const starts = hasBegun(context) || logs.length === 0 ? undefined : await placesAt(cluster, settings.start, logs);
  const ends = await offsetsAt(cluster, settings.end, logs);
  const streams = new Map<string, Sighting>();
  const backlogs: Backlog[] = [];
  for (const log of logs) {
    const { name, earliest, latest } = log;
    const stored = checkpoints.get(name)?.horizon?.place;
    const next = (stored ?? starts?.get(name))?.position ?? earliest;
    const size = Math.min(latest, ends.get(name) ?? latest);
    const needed = neededOf(log, next, size);
    const message = stored && (await checkContinuity(cluster, needed, stored, pipelineName).catch(refusalIn));
    const status = message ? 'FAILED' : next < size ? 'PENDING' : 'LOADED';
    streams.set(name, { name, status, message: message || undefined, size, first: Math.max(next, needed.earliest) });
    if (status === 'PENDING') backlogs.push({ ...log, next });
  }
  for (const [name, risk] of await retentionRisks(cluster, backlogs))
    streams.set(name, { ...(streams.get(name) as Sighting), risk });
  const { topics } = settings;
  return { label: topics instanceof RegExp ? 'its TOPIC_PATTERN' : topics.join(', '), streams, problems: [] };
}

function refusalIn(error: unknown): string {
  if (error instanceof Failure && !isTransient(error)) return error.message;
  throw error;
}
