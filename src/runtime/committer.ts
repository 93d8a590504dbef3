import { Batch, indexOfRun } from '../core/batch.ts';
import { Failure, isRowFailure, isTransient } from '../core/errors.ts';
import { type Rejection, type RejectionKind, Verdict } from '../core/format.ts';
import { RefusedRows } from '../core/merge.ts';
import { plural } from '../core/names.ts';
import type { Span } from '../core/part.ts';
import type { Removal } from '../core/removal.ts';
import type { StreamProblem, StreamRead } from '../core/source.ts';
import type { Horizon } from '../core/stream.ts';
import type { Advance, Commit, RejectedRecord, TargetWriter } from '../core/target.ts';
import type { StagedBatch, Transform } from '../core/transform.ts';
import { announce } from './commit-steps.ts';
import { advancesOf, describeRejected, rejectedRecord, reportMissing } from './ranges.ts';
import type { RejectStreak } from './reject-streak.ts';

/** How many bad records a run takes. It lasts through the run's retries. */
export interface Tolerance {
  readonly limit: number;
  /** Those of these kinds do not count. */
  readonly skipped?: readonly RejectionKind[];
  /** Set where the limit is only the default, of any number. */
  readonly streak?: RejectStreak;
  used: number;
}

export interface CommitterParts {
  readonly pipeline: string;
  readonly transform: Transform;
  readonly writer: TargetWriter;
  readonly tolerance: Tolerance;
  /** A stop does not wait for the search for a refused row, which may be long. */
  readonly stopping: AbortSignal;
  onCommitted(commit: Commit): Promise<void>;
  warn(message: string): void;
}

/** A rejected record takes far more memory than its credits paid for. */
const MOST_REJECTS_AT_ONCE = 20_000;
const MOST_REJECTED_BYTES = 32 * 1024 * 1024;

/** Sorts what a target said of a single row. */
function kindOfRefusal(message: string): RejectionKind {
  return /duplicate key/i.test(message) ? 'duplicate' : /constraint/i.test(message) ? 'constraint' : 'value';
}

/** Commits batches to one target, and isolates the rows that it refuses. */
export class Committer {
  private readonly parts: CommitterParts;
  /** The last batch had rows that only a thorough look finds, so the next one likely has too. */
  private expectsRefusals = false;
  private rejectedShare = 0;
  /** Reads that cannot be loaded from some position on. */
  private readonly damaged = new WeakMap<StreamRead, { readonly position: number; readonly problem: StreamProblem }>();
  private readonly reportedMissing = new Set<string>();
  /** The horizons that have moved since the writer was acquired. */
  private readonly moved = new Map<string, Horizon | undefined>();

  constructor(parts: CommitterParts) {
    this.parts = parts;
  }

  horizonOf(streamId: string): Horizon | undefined {
    return (this.moved.has(streamId) ? this.moved : this.parts.writer.horizons).get(streamId);
  }

  /** Why a read was not loaded to its end, if that was found here. */
  problemOf(read: StreamRead): StreamProblem | undefined {
    return this.damaged.get(read)?.problem;
  }

  commit(spans: readonly Span[]): Promise<void> {
    return this.settle(new Batch(spans), this.expectsRefusals);
  }

  /** Commits all of it and a removal in one transaction, or else nothing, and then says why. */
  async replace(spans: readonly Span[], removal: Removal): Promise<string | undefined> {
    for (let thorough = false; ; thorough = true) {
      const batch = new Batch(spans);
      try {
        if ((await this.attempt(batch, thorough, removal)) === undefined) return undefined;
        const first = describeRejected(rejectedRecord(batch, batch.rejectedRows()[0]));
        return `it has ${plural(batch.rejections.size, 'bad record')} of ${batch.rowCount}. The first is ${first}`;
      } catch (error) {
        const damage = isTransient(error) ? undefined : await this.parts.transform.findDamage?.(batch);
        if (damage) return damage.message;
        if (!isRowFailure(error)) throw error;
        if (thorough) return error.message;
      }
    }
  }

  /** Commits a batch in as few transactions as its bad rows allow. */
  private async settle(whole: Batch, thorough: boolean): Promise<void> {
    const batch = this.withoutDamaged(whole);
    let cut: number | undefined;
    try {
      const isTooLarge = batch.rowCount * this.rejectedShare > MOST_REJECTS_AT_ONCE;
      cut = isTooLarge ? batch.rowCount >>> 1 : await this.attempt(batch, thorough);
    } catch (error) {
      if (error instanceof RefusedRows) {
        for (const [row, rejection] of error.rejections) batch.reject(row, rejection);
        this.parts.stopping.throwIfAborted();
        return this.settle(batch, thorough);
      }
      if (!isTransient(error) && (await this.blameFile(batch))) return this.settle(batch, thorough);
      if (!isRowFailure(error) || batch.verdicts.every((verdict) => verdict !== Verdict.load)) throw error;
      if (!thorough) return this.settle(new Batch(batch.spans), true);
      if (batch.rowCount === 1) {
        batch.unwanted.fill(0);
        batch.reject(0, { kind: kindOfRefusal(error.message), message: error.message });
        return this.settle(batch, false);
      }
      this.parts.stopping.throwIfAborted();
      // Nobody can name the row, as when it is refused at COMMIT, so halving finds it.
      cut = batch.rowCount >>> 1;
    }
    if (cut === undefined) return;
    for (const half of batch.split(cut)) await this.settle(half, thorough);
  }

  private withoutDamaged(batch: Batch): Batch {
    const sound = batch.spans.filter(({ part, from }) => {
      const damage = this.damaged.get(part.read);
      return !damage || part.positionOf(from) < damage.position;
    });
    return sound.length === batch.spans.length ? batch : new Batch(sound);
  }

  /** Says whether a file is why the batch failed. The rest of that file is then left out. */
  private async blameFile(batch: Batch): Promise<boolean> {
    const damage = await this.parts.transform.findDamage?.(batch);
    if (!damage) return false;
    const { part, message } = damage;
    this.damaged.set(part.read, { position: part.positionOf(0), problem: { status: 'FAILED', message } });
    part.read.cancel();
    return true;
  }

  /** Commits the whole batch, or else gives the row that it must be split at. */
  private async attempt(batch: Batch, thorough: boolean, removal?: Removal): Promise<number | undefined> {
    const { transform, writer, tolerance } = this.parts;
    const needsStaging =
      transform.findDamage || transform.takesTombstones ? batch.rowCount > 0 : batch.verdicts.includes(Verdict.load);
    batch.unwanted.fill(0);
    const staged = needsStaging
      ? await transform.stage(batch, ({ connection }) => connection === writer.connectionName)
      : undefined;
    try {
      if (staged) await this.screen(batch, staged, thorough, removal);
      const rejectedRows = batch.rejectedRows();
      this.rejectedShare = rejectedRows.length / Math.max(batch.rowCount, 1);
      if (rejectedRows.length > MOST_REJECTS_AT_ONCE * 2) return batch.rowCount >>> 1;
      const firstTooMany = rejectedRows.filter((row) => this.counts(batch.rejections.get(row)))[
        tolerance.limit - tolerance.used
      ];
      if (firstTooMany && !removal) return firstTooMany;
      if (rejectedRows.length > 1 && ((await staged?.originalsLength?.()) ?? 0) > MOST_REJECTED_BYTES)
        return rejectedRows[rejectedRows.length >>> 1];
      const originals = rejectedRows.length > 0 ? await staged?.originals?.() : undefined;
      if (firstTooMany !== undefined) await this.failAt(rejectedRecord(batch, firstTooMany, originals));
      // A version with nothing but bad records is no correction.
      if (removal && batch.rowCount > 0 && rejectedRows.length === batch.rowCount) return 0;

      const advancesNow = (): Advance[] => advancesOf(batch, (streamId) => this.horizonOf(streamId), writer.epoch);
      const commit = {
        rows: staged?.rows ?? [],
        rejected: rejectedRows.map((row) => rejectedRecord(batch, row, originals)),
        advances: advancesNow(),
        removal,
        advancesSkipping(rows: readonly number[]): Advance[] {
          for (const row of rows) batch.unwanted[indexOfRun(batch.firstRows, row)]++;
          if (rows.length > 0) commit.advances = advancesNow();
          return commit.advances;
        },
      };
      if (commit.advances.length > 0 || removal) await this.write(commit);
      return undefined;
    } finally {
      staged?.release();
    }
  }

  private async screen(batch: Batch, staged: StagedBatch, thorough: boolean, removal?: Removal): Promise<void> {
    reportMissing(batch, staged, this.reportedMissing, this.parts.warn);
    await staged.screen(thorough);
    // The target would take the rows that are to go for duplicates of the new ones.
    if (!thorough || removal) return;
    for (;;) {
      const refused = await this.parts.writer.findRefused?.(staged.rows);
      if (!refused?.size) break;
      for (const [row, rejection] of refused) batch.reject(row, rejection);
    }
    this.expectsRefusals = batch.rejections.size > 0;
  }

  private counts(rejection: Rejection | undefined): boolean {
    return !this.parts.tolerance.skipped?.includes(rejection?.kind ?? 'parser');
  }

  private async write(commit: Commit): Promise<void> {
    const { pipeline, writer, tolerance, onCommitted } = this.parts;
    await writer.commit(commit);
    announce(pipeline, 'committed', commit.advances);
    tolerance.used += commit.rejected.filter((record) => this.counts(record)).length;
    for (const { streamId, to } of commit.advances) this.moved.set(streamId, to);
    for (const streamId of commit.removal?.streamIds ?? []) this.moved.set(streamId, undefined);
    await onCommitted(commit);
    tolerance.streak?.take(commit);
  }

  private async failAt(blocker: RejectedRecord): Promise<never> {
    const { pipeline, writer, tolerance } = this.parts;
    await writer.commit({ rows: [], rejected: [], advances: [], blocker });
    const over = tolerance.limit > 0 ? ` That is more than ${plural(tolerance.limit, 'bad record')}.` : '';
    throw new Failure(
      'fatal',
      `${describeRejected(blocker)}.${over} Mend it and start again, or keep bad records and go on with START PIPELINE ${pipeline} ERROR LIMIT -1.`,
    );
  }
}
