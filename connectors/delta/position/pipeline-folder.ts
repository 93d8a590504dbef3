import { randomInt } from 'node:crypto';
import type { PipelineRecord } from '../../../src/core/destination.ts';
import { Failure } from '../../../src/core/errors.ts';
import type { Horizon } from '../../../src/core/stream.ts';
import { concurrently } from '../../files/concurrently.ts';
import { parseStored, toLines } from '../log/actions.ts';
import { APP_PREFIX, ownFolder } from '../log/names.ts';
import { removeAll } from '../store/remove-all.ts';
import { AT_ONCE, type Store } from '../store/store.ts';
import { type Changes, type Position, stacked } from './position.ts';

const FORMAT = 1;
/** An id is the time in milliseconds, and three random digits. */
export const IDS_PER_MS = 1000;
const REMOVED_AT_ONCE = 1000;

/** It counts only once a `txn` action has its id as the version. */
export interface PositionFile {
  readonly format: number;
  /** The table's version when it was written. */
  readonly after: number;
  /** The log named an earlier one then. */
  readonly follows: boolean;
  readonly record: PipelineRecord;
  /** The ids of the files whose horizons lie under these, lowest first. */
  readonly below: readonly number[];
  readonly horizons: readonly (readonly [string, Horizon | null])[];
}

/** One pipeline's position files in a table. */
export class PipelineFolder {
  readonly appId: string;
  readonly label: string;
  private readonly store: Store;
  private readonly folder: string;

  constructor(store: Store, pipeline: string) {
    this.store = store;
    this.appId = APP_PREFIX + pipeline;
    this.folder = ownFolder('positions', pipeline);
    this.label = `${store.label}/${this.folder}`;
  }

  positionName(id: number): string {
    return `${this.folder}/position-${id}.json`;
  }

  async file(id: number): Promise<PositionFile> {
    const label = `${this.store.label}/${this.positionName(id)}`;
    const bytes = await this.store.read(this.positionName(id));
    if (!bytes)
      throw new Failure(
        'fatal',
        `${label} is missing, and it tells which records the table has. Put it back, or load afresh under another pipeline name.`,
      );
    const file = parseStored<PositionFile>(bytes.toString(), label);
    if (file.format !== FORMAT) throw new Failure('fatal', `${label} was written by a later version of Penstock.`);
    return file;
  }

  /** The layers that `known` has are not read again. */
  async read(id: number, { record, below, horizons }: PositionFile, known: Position): Promise<Position> {
    const layers = await concurrently(below, AT_ONCE, async (each) => ({
      id: each,
      changes: known.layers.find((layer) => layer.id === each)?.changes ?? new Map((await this.file(each)).horizons),
    }));
    return { record, layers: [...layers, { id, changes: new Map(horizons) }] };
  }

  /** Writes the position that follows `from`, under a new id, which is that of its top layer. */
  async write(
    from: Position,
    changes: Changes,
    facts: Pick<PositionFile, 'after' | 'follows' | 'record'>,
  ): Promise<Position> {
    const { below, top } = stacked(from.layers, changes);
    const file: PositionFile = { format: FORMAT, ...facts, below: below.map(({ id }) => id), horizons: [...top] };
    const content = toLines([file]);
    let id = Math.max(Date.now() * IDS_PER_MS, from.layers.at(-1)?.id ?? 0);
    do id += randomInt(1, IDS_PER_MS);
    while (!(await this.store.create(this.positionName(id), content)));
    return { record: facts.record, layers: [...below, { id, changes: top }] };
  }

  /** The ids of the position files, oldest first. */
  async ids(limit?: number): Promise<number[]> {
    const names = await this.store.list(this.folder, 'position-', limit);
    return names.flatMap((name) => /^position-(\d+)\.json$/.exec(name)?.[1] ?? []).map(Number);
  }

  /** Removes position files that only a RESTORE to a time before `cutOff` could need. */
  async removeBefore(cutOff: number, current: Position): Promise<void> {
    const old = (await this.ids(REMOVED_AT_ONCE)).filter((id) => id < cutOff * IDS_PER_MS);
    // The last of them was still the position at that time.
    const last = old.pop();
    if (last === undefined || old.length === 0) return;
    const needed = [...(await this.file(last)).below, ...current.layers.map(({ id }) => id)];
    await removeAll(
      this.store,
      old.filter((id) => !needed.includes(id)).map((id) => this.positionName(id)),
    );
  }
}
