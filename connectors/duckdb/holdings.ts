import { type Holdings, type Tally, type TallyGroup, tallyQuery } from '../../src/core/holdings.ts';
import { afterReplays, type ReplayCounts } from '../../src/core/replay.ts';
import type { Connection } from './connection.ts';
import { qualified } from './marks.ts';
import { horizonsOf } from './registrations.ts';
import { ownIn } from './schema.ts';

/** What users' statements have done to one stream's horizon. */
export interface Move {
  readonly type: string;
  readonly name: string;
  /** How many offsets it went back, to be read again. */
  readonly rewound: number;
}

export interface HomeHoldings extends Holdings {
  readonly moves: readonly Move[];
  /** Its last run failed at a bad record. */
  readonly isBlocked: boolean;
}

/** The caller holds the transaction. */
export async function holdingsOf(
  connection: Connection,
  database: string,
  pipelineId: string,
  wanted: readonly Tally[],
): Promise<HomeHoldings> {
  const own = (table: string): string => `FROM ${ownIn(database)}.${table} WHERE pipeline_id = $1`;
  const replays = await connection.rows<ReplayCounts>(`SELECT stream_id, loaded, filtered ${own('replays')}`, [
    pipelineId,
  ]);
  const horizons = afterReplays(await horizonsOf(connection, database, pipelineId), replays);
  const rejects = await connection.rows<[string, number]>(
    `SELECT stream_id, count(*) ${own('rejects')} AND connection IS NULL AND NOT blocking AND replayed_at IS NULL GROUP BY 1`,
    [pipelineId],
  );
  const blockers = await connection.rows(`SELECT 1 ${own('rejects')} AND blocking LIMIT 1`, [pipelineId]);
  const moves = await connection.rows<[string, string, number]>(
    `SELECT event_type, source_name, CAST(sum(greatest(old_position - new_position, 0)) AS BIGINT) ${own('events')}
      AND event_type IN ('SET OFFSETS', 'DROP FILE') GROUP BY 1, 2`,
    [pipelineId],
  );
  const tallies: TallyGroup[][] = [];
  for (const tally of wanted)
    tallies.push(await connection.rows<TallyGroup>(tallyQuery(qualified(tally.table), tally)));
  return {
    horizons,
    tallies,
    rejects: new Map(rejects),
    moves: moves.map(([type, name, rewound]) => ({ type, name, rewound })),
    isBlocked: blockers.length > 0,
  };
}
