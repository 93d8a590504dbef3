import { runsOf, stageDerived } from '../../../operators/transform/user/derived.ts';
import { Batch } from '../../core/batch.ts';
import { Failure } from '../../core/errors.ts';
import { Verdict } from '../../core/format.ts';
import type { Span } from '../../core/part.ts';
import { ROW_NUMBER, type SqlEngine } from '../../core/sql-engine.ts';
import type { Table } from '../../core/target.ts';
import type { Damage, StagedBatch, Transform } from '../../core/transform.ts';
import type { BoundBranch, Segment } from '../plan/bind-branch.ts';
import type { Mapped, MappedPart } from './mapped-part.ts';
import { viewOf } from './select-rows.ts';

interface StagedSegment {
  readonly staged: StagedBatch;
  /** Marks the records that it has rows for, where that needs no query. */
  readonly mark?: (wanted: Uint8Array) => void;
}

const mappedIn = ({ part }: Span): Mapped => (part as MappedPart).mapped;

/** The same records as spans of the parts that were extracted. Neighbours are joined again. */
function originsOf({ spans }: Batch): Span[] {
  const origins: Span[] = [];
  for (const span of spans) {
    const { part, from: first } = mappedIn(span);
    if (span.from === span.to) continue;
    const from = origins.at(-1)?.part === part ? (origins.pop() as Span).from : first + span.from;
    origins.push({ part, from, to: first + span.to });
  }
  return origins;
}

/** Gives a batch of `MappedPart`s to tables: the rows that user code has made, and those that need none. */
export class ProgramTransform implements Transform {
  readonly fields = [];
  readonly findDamage: Transform['findDamage'];
  readonly takesTombstones: boolean;
  private readonly engine: SqlEngine;

  constructor(engine: SqlEngine, branches: readonly BoundBranch[]) {
    this.engine = engine;
    this.takesTombstones = branches.some(({ root }) => root.transform.takesTombstones);
    this.findDamage = branches.some(({ root }) => root.transform.findDamage) ? findDamage : undefined;
  }

  async stage(batch: Batch, takes = (_: Table) => true): Promise<StagedBatch> {
    const { root, segments } = mappedIn(batch.spans.find(({ from, to }) => from < to) as Span).branch;
    const damage = knownDamage(batch);
    if (damage) throw new Failure('fatal', damage.message);
    const loads = (table: Table): boolean => !table.connection?.startsWith('#') && takes(table);
    const { spans, firstRows, unwanted } = new Batch(originsOf(batch));
    const records = viewOf(batch, { spans, firstRows, unwanted });
    const all: StagedSegment[] = [];
    const release = (): void => all.forEach(({ staged }) => void staged.release());
    try {
      for (const segment of segments) {
        const blocks = segment.blocks.filter((_, index) => loads(segment.tables[index]));
        if (blocks.length === 0) continue;
        const staged =
          segment === root
            ? { staged: await root.transform.stage(records, loads), mark: (wanted: Uint8Array) => wanted.fill(1) }
            : await stageSegment(segment, batch, loads);
        const takesAll = blocks.some(({ where }) => !where) && !segment.transform.takesTombstones;
        if (staged) all.push(takesAll ? staged : { staged: staged.staged });
      }
    } catch (error) {
      release();
      throw error;
    }
    const ofRecords = async <Result>(ask: (staged: StagedBatch) => Promise<Result> | undefined): Promise<Result> => {
      const staged = await root.transform.stage(records, () => false);
      return (ask(staged) as Promise<Result>).finally(() => staged.release());
    };
    const isTyped = root.format.container?.isTyped;
    return {
      rows: all.flatMap(({ staged }) => staged.rows),
      missing: root.readers.length === 0 ? all[0]?.staged.missing : undefined,
      originals: isTyped ? () => ofRecords((staged) => staged.originals?.()) : undefined,
      originalsLength: isTyped ? () => ofRecords((staged) => staged.originalsLength?.()) : undefined,
      release,
      screen: async (thorough) => {
        for (const { staged } of all) await staged.screen(thorough);
        await this.countUnwanted(batch, all);
      },
    };
  }

  /** A record that has given no row to any of the tables is filtered. */
  private async countUnwanted(batch: Batch, all: readonly StagedSegment[]): Promise<void> {
    const { verdicts, firstRows, unwanted } = batch;
    const wanted = new Uint8Array(batch.rowCount);
    for (const { mark } of all) mark?.(wanted);
    for (const { query } of all.flatMap(({ staged, mark }) => (mark ? [] : staged.rows))) {
      if (!wanted.includes(0)) break;
      await this.engine.readVectors(`SELECT CAST(${ROW_NUMBER} AS INTEGER) FROM (${query})`, ([{ data }], count) => {
        for (const record of new Int32Array(data.buffer, data.byteOffset, count)) wanted[record] = 1;
      });
    }
    unwanted.fill(0);
    for (let record = wanted.indexOf(0), span = 0; record >= 0; record = wanted.indexOf(0, record + 1)) {
      while (firstRows[span + 1] <= record) span++;
      if (verdicts[record] === Verdict.load) unwanted[span]++;
    }
  }
}

async function stageSegment(
  segment: Segment,
  batch: Batch,
  takes: (table: Table) => boolean,
): Promise<StagedSegment | undefined> {
  const runs = runsOf(batch, (span) => {
    const { window, offset } = mappedIn(batch.spans[span]);
    return { derived: window.derived.get(segment) ?? [], offset };
  });
  const mark = (wanted: Uint8Array): void => {
    for (const { records, shift, from, to } of runs)
      for (let row = from; row < to; row++) wanted[records[row] + shift] = 1;
  };
  return runs.length > 0 ? { staged: await stageDerived(segment.transform, batch, runs, takes), mark } : undefined;
}

function knownDamage({ spans }: Batch): Damage | undefined {
  const span = spans.find((each) => each.from < each.to && mappedIn(each).window.damage !== undefined);
  return span && { part: span.part, message: mappedIn(span).window.damage as string };
}

async function findDamage(batch: Batch): Promise<Damage | undefined> {
  const first = batch.spans.find(({ from, to }) => from < to);
  const known = knownDamage(batch);
  if (known || !first) return known;
  const damage = await mappedIn(first).branch.root.transform.findDamage?.(new Batch(originsOf(batch)));
  return damage && { ...damage, part: (batch.spans.find((span) => mappedIn(span).part === damage.part) as Span).part };
}
