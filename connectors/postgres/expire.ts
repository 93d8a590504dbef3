import { hasLedger, OWN_SCHEMA } from './own-schema.ts';
import type { Session } from './session.ts';

const ROWS_AT_ONCE = 20_000;

/** Deletes a pipeline's old rejected records, in short transactions that wait for no commit or replay. */
export async function expireRejected(
  transaction: <Result>(work: (session: Session) => Promise<Result>) => Promise<Result>,
  pipeline: string,
  seconds: number,
): Promise<void> {
  const expireSome = async (session: Session): Promise<number> => {
    if (!(await hasLedger(session))) return 0;
    const gone = await session.query(
      `DELETE FROM ${OWN_SCHEMA}.rejects WHERE ctid = ANY(ARRAY(
         SELECT ctid FROM ${OWN_SCHEMA}.rejects
         WHERE pipeline_id = (SELECT id FROM ${OWN_SCHEMA}.pipelines WHERE name = $1)
           AND created_at < now() - make_interval(secs => $2)
         LIMIT ${ROWS_AT_ONCE} FOR UPDATE SKIP LOCKED)) RETURNING 1`,
      [pipeline, seconds],
    );
    return gone.length;
  };
  while ((await transaction(expireSome)) === ROWS_AT_ONCE);
}
