import type { SqlEngine } from '../../src/core/sql-engine.ts';

export type Take = Parameters<SqlEngine['readVectors']>[1];

/** Gives the rows of one query and then of another, which runs while the first one's are taken. */
export async function readAhead(engine: SqlEngine, head: string, rest: string, take: Take): Promise<void> {
  let second: Promise<void> | undefined;
  const startSecond = (): Promise<void> => {
    second ??= engine.readVectors(rest, (...chunk) => first.then(() => take(...chunk)));
    return second;
  };
  const first: Promise<void> = engine.readVectors(head, (...chunk) => {
    startSecond().catch(() => {});
    return take(...chunk);
  });
  // The rows that the second reads must stay staged until it has ended.
  await first.catch(async (error: unknown) => {
    await second?.catch(() => {});
    throw error;
  });
  await startSecond();
}
