import { TOO_LONG } from '../../core/format.ts';
import { type RejectedRecord, tableLabel } from '../../core/target.ts';
import type { Graph } from '../../plan/graph.ts';
import type { PipelineSpec } from '../../sql/statement.ts';

/** Why records that come late and out of order cannot go into a connection's tables, if they cannot. */
export function whyNotInto(graph: Graph, { into }: PipelineSpec, connection: string | undefined): string | undefined {
  const own = graph.tables.flatMap((table, index) => (table.connection === connection ? { table, index } : []));
  if (own.length === 0) return 'the pipeline no longer loads the target that rejected it';
  for (const { table, index } of own) {
    const { groupBy, keyed, onDuplicate } = into[index];
    if (groupBy) return `${tableLabel(table)} is a rollup, which counts each range of its source once`;
    if ((keyed || onDuplicate) && !keyed?.version)
      return `the keyed load of ${tableLabel(table)} needs VERSION BY, or an old record could take the place of a newer row`;
  }
  return undefined;
}

/** Why what is kept of a record cannot stand for it, if it cannot. */
export function whyNotKept(graph: Graph, { raw, message, context }: RejectedRecord): string | undefined {
  if (raw.length === 0) return 'it has no bytes';
  if (message === TOO_LONG) return 'it was too long to be kept whole';
  if (!graph.hasPartitions && formatOf(context) !== graph.format.names[0])
    return 'it was cut from its file as another format';
  return undefined;
}

/** By format, a key that only its readers' states have. A fixed-width state may be empty. */
const STATE_KEYS = { delimited: 'layout', json: 'framing', avro: 'schema' };

/** No stored version keeps a record's format, so it is told from the state that is kept. */
function formatOf(state: RejectedRecord['context']): string {
  if (typeof state !== 'object' || state === null) return 'binary';
  return Object.entries(STATE_KEYS).find(([, key]) => key in state)?.[0] ?? 'fixed';
}
