import { isDeepStrictEqual } from 'node:util';
import type { Amendment, DestinationHold, PipelineRecord } from '../../src/core/destination.ts';
import { Failure } from '../../src/core/errors.ts';
import { beginsRenamable } from '../../src/core/files.ts';
import type { Rejection } from '../../src/core/format.ts';
import { type Horizon, recordCount } from '../../src/core/stream.ts';
import { type Advance, type Commit, type TableRows, tableLabel } from '../../src/core/target.ts';
import type { AddFile, CommitInfo } from './log/actions.ts';
import { appendEntry, MOST_RACES, pauseAfter } from './log/append-entry.ts';
import { catchUp, loadSnapshot, type Site, type Snapshot } from './log/log.ts';
import { isCheckpointDue, writeCheckpoint } from './log/write-checkpoint.ts';
import { FORGOTTEN, findPosition } from './position/find-position.ts';
import type { PipelineFolder } from './position/pipeline-folder.ts';
import { type Changes, horizonIn, horizonsOf, NO_POSITION, type Position } from './position/position.ts';
import { unownedRejected, writeRejected } from './position/rejected.ts';
import { relationOf, writeDataFiles } from './rows/data-files.ts';
import { findFaults } from './rows/faults.ts';
import { removeAll } from './store/remove-all.ts';
import { unknownFeature } from './table/features.ts';
import { type Layout, layoutOf, refuseTable } from './table/layout.ts';
import { DAY_MS, durationOf } from './table/properties.ts';

const APPEND: CommitInfo = { operation: 'STREAMING UPDATE', operationParameters: { outputMode: 'Append' } };

const standing = (horizon: Horizon | undefined): string =>
  `${horizon?.place.position} ${horizon && recordCount(horizon)}`;
const startsAt = (position: Position, advances: readonly Advance[]): boolean =>
  advances.every(({ streamId, from }) => standing(horizonIn(position, streamId)) === standing(from));

const shapeOf = ({ metadata }: Snapshot): string => JSON.stringify([metadata.schemaString, metadata.partitionColumns]);

/** Another hold on the pipeline has written an entry first. */
class Overtaken extends Failure {}

/** A pipeline's hold on a table. It takes no lock: an entry is written only while the pipeline's `txn` is as it was. */
export class DeltaHold implements DestinationHold {
  readonly record: PipelineRecord | undefined;
  readonly horizons: ReadonlyMap<string, Horizon>;
  readonly paceMs: number;
  private readonly site: Site;
  private readonly folder: PipelineFolder;
  /** Undefined where there is no table. */
  private known: Snapshot | undefined;
  private position: Position;
  private hasRivals = false;

  constructor(site: Site, folder: PipelineFolder, snapshot: Snapshot | undefined, position: Position, paceMs: number) {
    this.site = site;
    this.folder = folder;
    this.known = snapshot;
    this.position = position;
    this.record = position.record;
    this.horizons = horizonsOf(position);
    this.paceMs = paceMs;
  }

  async amend({ record, horizons }: Amendment): Promise<void> {
    const changes = new Map(Array.from(horizons, ([streamId, horizon]) => [streamId, horizon ?? null]));
    await (record ? this.write(record, changes, { rows: [], rejected: [], advances: [] }) : this.forget());
  }

  async commit(commit: Commit): Promise<void> {
    const { position } = this;
    const { advances } = commit;
    if (!position.record || !startsAt(position, advances)) throw this.fenced();
    await this.write(position.record, new Map(advances.map(({ streamId, to }) => [streamId, to])), commit);
  }

  async findRefused(rows: readonly TableRows[]): Promise<ReadonlyMap<number, Rejection>> {
    if (rows.length === 0) return new Map();
    const layout = this.layoutFor(rows);
    return findFaults(this.site.engine, layout, relationOf(layout, rows));
  }

  close(): void {}

  private get snapshot(): Snapshot {
    if (!this.known) throw this.altered();
    return this.known;
  }

  private async forget(): Promise<void> {
    const { site, folder } = this;
    const { record } = this.position;
    if (!record) return;
    let positions: string[] = [];
    await this.amongRivals([], false, async () => {
      // Files that are made after the entry may belong to a new pipeline of this name.
      positions = (await folder.ids()).map((id) => folder.positionName(id));
      await this.append(FORGOTTEN, APPEND, []);
    });
    this.position = NO_POSITION;
    const rejected = await unownedRejected(site.store, record, this.snapshot).catch(() => []);
    await removeAll(site.store, [...positions, ...rejected]);
  }

  private async write(
    record: PipelineRecord,
    changes: Changes,
    { rows, rejected, advances }: Pick<Commit, 'rows' | 'rejected' | 'advances'>,
  ): Promise<void> {
    const { site, folder } = this;
    const made: string[] = [];
    let isOffered = false;
    try {
      const layout = rows.length > 0 ? this.layoutFor(rows) : undefined;
      const files = layout ? await writeDataFiles(site, layout, relationOf(layout, rows), made) : [];
      const dataFiles = made.length;
      await this.amongRivals(advances, files.length > 0, async () => {
        isOffered = false;
        await removeAll(site.store, made.splice(dataFiles));
        const { transactions, version: after } = this.snapshot;
        const follows = Boolean(transactions.get(folder.appId));
        const position = await folder.write(this.position, changes, { record, after, follows });
        const { id } = position.layers[position.layers.length - 1];
        const rejectedFile = rejected.length > 0 ? await writeRejected(site.store, record, id, rejected) : undefined;
        made.push(folder.positionName(id), ...(rejectedFile ? [rejectedFile] : []));
        isOffered = true;
        const penstock = { position: folder.positionName(id), rejected: rejectedFile };
        await this.append(id, { ...APPEND, penstock }, files);
        this.position = position;
      });
    } catch (error) {
      // An entry that may yet land needs its files.
      if (!isOffered || (error instanceof Failure && error.kind !== 'unknown')) await removeAll(site.store, made);
      throw error;
    }
    await this.tidy();
  }

  /** Offers an entry again, on top of what other nodes have committed of their own streams. */
  private async amongRivals(advances: readonly Advance[], hasRows: boolean, offer: () => Promise<void>): Promise<void> {
    for (let races = 1; ; races++) {
      if (this.hasRivals) await this.catchUpWithRivals(advances, hasRows);
      try {
        return await offer();
      } catch (error) {
        if (!(error instanceof Overtaken) || races === MOST_RACES) throw error;
      }
      this.hasRivals = true;
      await pauseAfter(races);
    }
  }

  private async catchUpWithRivals(advances: readonly Advance[], hasRows: boolean): Promise<void> {
    const { site, folder, position: before } = this;
    const latest = await this.checkTable(await catchUp(site.store, this.snapshot), hasRows);
    const position = this.isOvertaken(latest) ? await findPosition(site, folder, latest, before) : before;
    const isOwn = position.record?.id === before.record?.id && position.record?.epoch === before.record?.epoch;
    // A rival may have begun the same file at any time since this hold was acquired.
    if (!isOwn || beginsRenamable(advances) || !startsAt(position, advances)) throw this.fenced();
    this.known = latest;
    this.position = position;
  }

  private async append(id: number, info: CommitInfo, files: readonly AddFile[]): Promise<void> {
    const txn = { appId: this.folder.appId, version: id, lastUpdated: Date.now() };
    this.known = await appendEntry(this.site.store, this.snapshot, {
      info,
      actions: [{ txn }, ...files.map((add) => ({ add }))],
      check: async (found) => {
        const latest = await this.checkTable(found, files.length > 0);
        if (this.isOvertaken(latest)) throw new Overtaken('fenced', this.fenced().message);
        return latest;
      },
    });
  }

  private isOvertaken({ transactions }: Snapshot): boolean {
    const { appId } = this.folder;
    return transactions.get(appId) !== this.snapshot.transactions.get(appId);
  }

  private async checkTable(latest: Snapshot | undefined, hasRows: boolean): Promise<Snapshot> {
    const { site, snapshot } = this;
    if (!latest)
      throw (await loadSnapshot(site))?.metadata.id === snapshot.metadata.id ? this.fenced() : this.altered();
    if (latest.restoredAt !== snapshot.restoredAt) throw this.fenced();
    if (latest.metadata.id !== snapshot.metadata.id || (hasRows && shapeOf(latest) !== shapeOf(snapshot)))
      throw this.altered();
    const feature = unknownFeature(latest.protocol);
    if (feature) refuseTable(site.store.label, feature);
    if (hasRows && latest.metadata !== snapshot.metadata) layoutOf(latest, site.store.label);
    return latest;
  }

  private layoutFor(rows: readonly TableRows[]): Layout {
    const layout = layoutOf(this.snapshot, this.site.store.label);
    const columns = layout.columns.map(({ column }) => column);
    for (const { table, onDuplicate } of rows) {
      if (onDuplicate)
        throw new Failure(
          'fatal',
          `${tableLabel(table)} is a Delta table, which is only appended to. It takes no keyed load or rollup.`,
        );
      if (table.identity !== layout.metadata.id || !isDeepStrictEqual(table.columns, columns)) throw this.altered();
    }
    return layout;
  }

  /** The commit stands whatever becomes of this, and it is tried again an interval later. */
  private async tidy(): Promise<void> {
    const { snapshot } = this;
    if (!isCheckpointDue(snapshot)) return;
    const actions = await writeCheckpoint(this.site, snapshot).catch(() => snapshot.checkpoint.actions);
    this.known = { ...snapshot, checkpoint: { version: snapshot.version, actions } };
    const cutOff = Date.now() - durationOf(snapshot.metadata, 'delta.logRetentionDuration', 30 * DAY_MS);
    await this.folder.removeBefore(cutOff, this.position).catch(() => {});
  }

  private fenced(): Failure {
    return new Failure('fenced', `the pipeline's position in ${this.site.store.label} has moved`);
  }

  private altered(): Failure {
    return new Failure('altered', `${this.site.store.label} has changed`);
  }
}
