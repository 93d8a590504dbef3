import type { UniqueKey } from '../../src/core/merge.ts';
import type { Session } from './session.ts';

/** The unique indexes on plain columns that cover every row. `indnullsnotdistinct` came with PostgreSQL 15. */
export function keysOf(session: Session, oid: number): Promise<UniqueKey[]> {
  return session.query<UniqueKey>(
    `SELECT ARRAY(SELECT attname::text FROM unnest(indkey) WITH ORDINALITY AS part (number, place)
         JOIN pg_attribute ON attrelid = indrelid AND attnum = number WHERE place <= indnkeyatts ORDER BY place) AS columns,
       indisprimary AS "isPrimary", coalesce((to_jsonb(i) ->> 'indnullsnotdistinct')::boolean, false) AS "matchesNulls"
     FROM pg_index i WHERE indrelid = ${oid} AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL ORDER BY 1`,
  );
}

/** What a table has besides one key and NOT NULL. */
export interface Rules {
  /** Something may refuse a row. */
  readonly checksRows: boolean;
  /** Its verdict on a row may depend on the rows written before. */
  readonly mindsOrder: boolean;
  /** The columns of its indexes. Null if it has partitions, children, rewrite rules, or an index that computes or is deferrable. */
  readonly indexed: readonly string[] | null;
}

/** It has nothing but one key and NOT NULL. */
export const isPlain = ({ checksRows, mindsOrder, indexed }: Rules): boolean =>
  !checksRows && !mindsOrder && indexed !== null;

export async function rulesOf(session: Session, oid: number): Promise<Rules> {
  const tree = `ANY(ARRAY(SELECT relid::oid FROM pg_partition_tree(${oid})) || ${oid}::oid)`;
  const [rules] = await session.query<Rules>(
    `SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = ${tree} AND contype IN ('c', 'f') OR confrelid = ${oid})
        OR EXISTS (SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = ${oid} AND attnum > 0
          AND (attgenerated <> '' OR typnamespace <> 'pg_catalog'::regnamespace OR typname IN ('bit', 'varbit')))
        OR row_security_active(${oid}) AS "checksRows",
      EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ${tree} AND NOT tgisinternal)
        OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = ${oid} AND confrelid = ${oid})
        OR EXISTS (SELECT FROM pg_index WHERE indrelid = ${tree} AND (indisunique OR indisexclusion) GROUP BY indrelid HAVING count(*) > 1) AS "mindsOrder",
      (SELECT ARRAY(SELECT attname::text FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey) WHERE indrelid = ${oid})
        FROM pg_class WHERE oid = ${oid} AND relkind = 'r' AND NOT relispartition AND NOT relhassubclass AND NOT relhasrules
          AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = ${oid} AND (indexprs IS NOT NULL OR indpred IS NOT NULL OR NOT indimmediate))) AS indexed`,
  );
  return rules;
}
