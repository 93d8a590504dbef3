import type {
  Destination,
  DestinationContext,
  DestinationHold,
  RemoteCreation,
  RemoteName,
} from '../../src/core/destination.ts';
import { PenstockError } from '../../src/core/errors.ts';
import type { DeltaOptions } from './definition.ts';
import { DeltaHold } from './hold.ts';
import { catchUp, loadSnapshot, type Site, type Snapshot } from './log/log.ts';
import { findPosition } from './position/find-position.ts';
import { PipelineFolder } from './position/pipeline-folder.ts';
import { NO_POSITION } from './position/position.ts';
import { removeRejectedBefore } from './position/rejected.ts';
import { openStore } from './store/open-store.ts';
import type { Store } from './store/store.ts';
import { createTable } from './table/create-table.ts';
import { layoutOf } from './table/layout.ts';

/** Starting a pipeline looks at its table several times. A snapshot older than this is read anew, from a checkpoint. */
const KEPT_MS = 10_000;

export class DeltaDestination implements Destination {
  private readonly store: Store;
  private readonly context: DestinationContext;
  private readonly paceMs: number;
  /** By the table's folder. */
  private readonly kept = new Map<string, { readonly snapshot?: Snapshot; readonly until: number }>();

  constructor(options: DeltaOptions, context: DestinationContext) {
    this.store = openStore(options, context.directory);
    this.context = context;
    this.paceMs = options.pace_seconds * 1000;
  }

  async describeTable(name: RemoteName): ReturnType<Destination['describeTable']> {
    const site = this.siteOf(name);
    const snapshot = await this.snapshotOf(site);
    if (!snapshot)
      throw new PenstockError(`There is no table ${this.labelOf(name)} to load: ${site.store.label} has no Delta log.`);
    return {
      schema: name.length > 1 ? name[0] : '',
      name: name[name.length - 1],
      identity: snapshot.metadata.id,
      columns: layoutOf(snapshot, site.store.label).columns.map(({ column }) => column),
    };
  }

  async acquire(pipeline: string, [table]: readonly RemoteName[]): Promise<DestinationHold> {
    const site = this.siteOf(table);
    const folder = new PipelineFolder(site.store, pipeline);
    const snapshot = await this.snapshotOf(site);
    const position = snapshot ? await findPosition(site, folder, snapshot) : NO_POSITION;
    return new DeltaHold(site, folder, snapshot, position, this.paceMs);
  }

  async expireRejected(pipeline: string, tables: readonly RemoteName[], seconds: number): Promise<void> {
    const { record } = await this.acquire(pipeline, tables);
    if (record) await removeRejectedBefore(this.siteOf(tables[0]).store, record, Date.now() - seconds * 1000);
  }

  async createTable({ name, body, orReplace, ifNotExists }: RemoteCreation): Promise<void> {
    const site = this.siteOf(name);
    const isMade = !(await this.snapshotOf(site)) && (await createTable(site, body));
    if (isMade || ifNotExists) return;
    const advice = orReplace
      ? ` Penstock only appends to a Delta table. To replace it, remove ${site.store.label}.`
      : '';
    throw new PenstockError(`Table ${this.labelOf(name)} already exists.${advice}`);
  }

  async close(): Promise<void> {
    this.store.close();
  }

  private async snapshotOf(site: Site): Promise<Snapshot | undefined> {
    const { store } = site;
    const kept = this.kept.get(store.label);
    const current = kept?.snapshot && kept.until > Date.now() ? await catchUp(store, kept.snapshot) : undefined;
    const snapshot = current ?? (await loadSnapshot(site));
    this.kept.set(store.label, { snapshot, until: Date.now() + KEPT_MS });
    return snapshot;
  }

  private siteOf(name: RemoteName): Site {
    const { engine, dataDirectory } = this.context;
    if (name.length > 2 || name.some((part) => /^$|^[._]|[/\\\p{Cc}]/u.test(part)))
      throw new PenstockError(
        `${this.labelOf(name)} cannot name a Delta table, which is a folder or a folder in one. A part has no slash, and starts with no . or _.`,
      );
    return { store: this.store.below(name.join('/')), engine, dataDirectory };
  }

  private labelOf(name: RemoteName): string {
    return [this.context.connection, ...name].join('.');
  }
}
