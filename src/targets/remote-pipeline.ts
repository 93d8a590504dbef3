import { isDeepStrictEqual } from 'node:util';
import type { Destination, DestinationHold, PipelineRecord } from '../core/destination.ts';
import { Failure } from '../core/errors.ts';
import { pipelineLabel } from '../core/pipeline-label.ts';
import type { ClusterStamp } from '../core/share.ts';
import { type Horizon, NO_RECORDS } from '../core/stream.ts';
import type { PipelineName, Registration, Reposition } from '../core/target.ts';
import type { Remote } from './placements.ts';

const MOST_RACES = 3;
const NO_HORIZONS = new Map<string, Horizon>();

type Pipeline = Pick<Registration, 'database' | 'name' | 'id'>;
type Identities = PipelineRecord['tables'];

const identitiesOf = ({ tables, identities }: Remote): Identities =>
  Object.fromEntries(tables.map((name, index) => [name.join('.'), identities[index]]));

/** Whether two lists of tables could be one. A table may have been made again, or be reached by another name. */
function areSameTables(known: Identities, wanted: Identities): boolean {
  const identities = Object.values(known);
  return (
    identities.length === Object.keys(wanted).length &&
    Object.entries(wanted).every(([label, identity]) => label in known || (identity && identities.includes(identity)))
  );
}

/** What a destination knows a pipeline by. */
export const remoteKey = ({ database, name }: PipelineName): string => `${database}.${name}`.toLowerCase();

export class LostTable extends Failure {}

/** A hold whose destination knows the pipeline as it is defined now. */
export interface Registered {
  readonly hold: DestinationHold;
  readonly epoch: number;
}

/** A pipeline's identity and epochs in one destination. Each change can be repeated after a crash. */
export class RemotePipeline {
  private readonly destination: Destination;
  private readonly pipeline: Pipeline;
  private readonly remote: Remote;
  private readonly cluster: ClusterStamp | undefined;

  constructor(destination: Destination, pipeline: Pipeline, remote: Remote, cluster?: ClusterStamp) {
    this.destination = destination;
    this.pipeline = pipeline;
    this.remote = remote;
    this.cluster = cluster;
  }

  /** The caller closes the hold. `last` is how this data directory last registered it. */
  async register(replace: boolean, last: Remote | undefined, races = 0): Promise<Registered> {
    const hold = await this.acquire(this.pipeline.name);
    try {
      const record = this.recordFor(hold, replace, last);
      if (record !== hold.record) await hold.amend({ record, horizons: NO_HORIZONS });
      return { hold, epoch: record.epoch };
    } catch (error) {
      hold.close();
      // Nodes that start together all find no record, and one of them makes it.
      const isRace = error instanceof Failure && error.kind === 'fenced' && races < MOST_RACES;
      if (isRace) return this.register(replace, last, races + 1);
      throw error;
    }
  }

  /** Gives all horizons. */
  reposition({ id, places, forgotten = [] }: Reposition): Promise<ReadonlyMap<string, Horizon>> {
    return this.holding(this.pipeline.name, async (hold) => {
      const { record } = hold;
      if (!record || record.change === id) return hold.horizons;
      const epoch = record.epoch + 1;
      const changes = new Map<string, Horizon | undefined>(forgotten.map(([streamId]) => [streamId, undefined]));
      for (const [name, place] of places)
        changes.set(name, { ...NO_RECORDS, ...hold.horizons.get(name), epoch, name, place });
      await hold.amend({ record: { ...record, epoch, change: id }, horizons: changes });
      return new Map(
        [...new Map([...hold.horizons, ...changes])].filter((entry): entry is [string, Horizon] => !!entry[1]),
      );
    });
  }

  /** Refuses a name that another pipeline has here. */
  checkName(name: string): Promise<void> {
    return this.underBoth(name, async () => {});
  }

  rename(name: string): Promise<void> {
    return this.underBoth(name, async (from, record, to) => {
      await to.amend({
        record: { ...record, epoch: Math.max(record.epoch, to.record?.epoch ?? 0) + 1 },
        horizons: from.horizons,
      });
      await from.amend({ record: undefined, horizons: NO_HORIZONS });
    });
  }

  /** Another pipeline that has the name here is left alone, or it would load everything again. */
  retire(): Promise<boolean> {
    return this.holding(this.pipeline.name, async (hold) => {
      if (!hold.record || this.differenceFrom(hold.record)) return false;
      await hold.amend({ record: undefined, horizons: NO_HORIZONS });
      return true;
    });
  }

  private recordFor({ record: known, horizons }: DestinationHold, replace: boolean, last?: Remote): PipelineRecord {
    const { id, name } = this.pipeline;
    const { connection, fingerprint } = this.remote;
    const tables = identitiesOf(this.remote);
    if (!known) {
      // The position was kept with the table, or the connection leads elsewhere now.
      if (last) this.checkKept(identitiesOf(last));
      if (last && this.cluster)
        throw new Failure(
          'fatal',
          `Connection ${connection} no longer knows pipeline ${name}: another node has dropped it, or the target was restored to before it. Run DROP PIPELINE ${pipelineLabel(this.pipeline)} here too, or CREATE OR REPLACE to load everything afresh.`,
        );
      return { id, fingerprint, epoch: 1, tables, cluster: this.cluster };
    }
    const { cluster = known.cluster } = this;
    const isSameStamp = isDeepStrictEqual(cluster, known.cluster);
    if (!replace && !isSameStamp && known.cluster) throw this.outdated(known.cluster);
    const difference = replace ? undefined : this.differenceFrom(known);
    // A CREATE that failed at a later connection leaves a record with no horizons.
    if (difference && (horizons.size > 0 || known.fingerprint !== fingerprint)) {
      throw new Failure(
        'fatal',
        `Connection ${connection} knows pipeline ${name} with ${difference}. Use CREATE OR REPLACE to keep its position, or give this one another name.`,
      );
    }
    if ([...horizons.values()].some(({ loaded }) => loaded > 0)) this.checkKept(known.tables);
    const isSame = isSameStamp && known.fingerprint === fingerprint && isDeepStrictEqual(known.tables, tables);
    // Every node makes a replacement, and only the first changes anything.
    if (isSame && (!replace || this.cluster)) return known;
    const definedBy = replace || difference ? id : known.definedBy;
    return { ...known, fingerprint, tables, definedBy, cluster, epoch: known.epoch + 1 };
  }

  /** A node that is behind waits for the new definition, as in an outage, and the others load its streams. */
  private outdated({ name: holder }: ClusterStamp): Failure {
    const known = `Connection ${this.remote.connection} knows pipeline ${this.pipeline.name}`;
    return holder === this.cluster?.name
      ? new Failure(
          'retry',
          `${known} by another definition, which a node of this cluster gave it. Run the CREATE OR REPLACE PIPELINE that is meant on every node`,
        )
      : new Failure(
          'fatal',
          `${known} as cluster ${holder}'s. Use CREATE OR REPLACE to take it over with its position, or give this one another name.`,
        );
  }

  /** Why a record is another pipeline's. One that this pipeline defined is its own: a backup from before a replacement. */
  private differenceFrom({ id, definedBy = id, fingerprint, tables }: PipelineRecord): string | undefined {
    if (definedBy === this.pipeline.id) return undefined;
    if (fingerprint !== this.remote.fingerprint) return `another source (${fingerprint})`;
    return areSameTables(tables, identitiesOf(this.remote))
      ? undefined
      : `other tables (${Object.keys(tables).join(', ')})`;
  }

  private checkKept(known: Identities): void {
    const [lost] =
      Object.entries(identitiesOf(this.remote)).find(
        ([label, identity]) => identity && known[label] && known[label] !== identity,
      ) ?? [];
    if (lost === undefined) return;
    throw new LostTable(
      'fatal',
      `Table ${this.remote.connection}.${lost} was dropped or replaced, and the rows that were loaded went with it. To load afresh, run DROP PIPELINE ${pipelineLabel(this.pipeline)} and create it again.`,
    );
  }

  private async underBoth(
    name: string,
    work: (from: DestinationHold, record: PipelineRecord, to: DestinationHold) => Promise<void>,
  ): Promise<void> {
    if (name.toLowerCase() === this.pipeline.name.toLowerCase()) return;
    await this.holding(this.pipeline.name, (from) =>
      this.holding(name, async (to) => {
        if (!from.record) return;
        const difference = this.differenceFrom(from.record);
        if (difference)
          throw new Failure(
            'fatal',
            `Connection ${this.remote.connection} knows pipeline ${this.pipeline.name} with ${difference}.`,
          );
        if (to.record && to.record.id !== from.record.id)
          throw new Failure('fatal', `Connection ${this.remote.connection} knows another pipeline ${name}.`);
        await work(from, from.record, to);
      }),
    );
  }

  private acquire(name: string): Promise<DestinationHold> {
    return this.destination.acquire(remoteKey({ ...this.pipeline, name }), this.remote.tables);
  }

  private async holding<Result>(name: string, work: (hold: DestinationHold) => Promise<Result>): Promise<Result> {
    const hold = await this.acquire(name);
    try {
      return await work(hold);
    } finally {
      hold.close();
    }
  }
}
