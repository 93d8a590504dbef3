import { reasonIn, thrown } from '../../../../operators/transform/convert/sql.ts';

/** Tells our reasons from a user's own cast to BOOLEAN, whose message must stay whole. */
const MARK = 'Penstock: ';

/** Fails the query where `fault` is not NULL, in a way that TRY can catch. */
export function failure(fault: string): string {
  return thrown(`'${MARK}' || ${fault}`);
}

/** The reason that one of our functions gave, if that is what DuckDB's message holds. */
export function reasonOfFailure(message: string): string | undefined {
  const reason = reasonIn(message);
  return reason.startsWith(MARK) ? reason.slice(MARK.length) : undefined;
}
