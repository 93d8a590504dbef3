import { isDeepStrictEqual } from 'node:util';
import type { Destination, DestinationHold, PipelineRecord } from '../core/destination.ts';
import { Failure } from '../core/errors.ts';
import { pipelineLabel } from '../core/pipeline-label.ts';
import { type Horizon, NO_RECORDS } from '../core/stream.ts';
import type { PipelineName, Registration, Reposition } from '../core/target.ts';
import type { Remote } from './placements.ts';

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

  constructor(destination: Destination, pipeline: Pipeline, remote: Remote) {
    this.destination = destination;
    this.pipeline = pipeline;
    this.remote = remote;
  }

  /** The caller closes the hold. `last` is how this data directory last registered it. */
  async register(replace: boolean, last: Remote | undefined): Promise<Registered> {
    const hold = await this.acquire(this.pipeline.name);
    try {
      const record = this.recordFor(hold, replace, last);
      if (record !== hold.record) await hold.amend({ record, horizons: NO_HORIZONS });
      return { hold, epoch: record.epoch };
    } catch (error) {
      hold.close();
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
      return { id, fingerprint, epoch: 1, tables };
    }
    const difference = replace ? undefined : this.differenceFrom(known);
    // A CREATE that failed at a later connection leaves a record with no horizons.
    if (difference && (horizons.size > 0 || known.fingerprint !== fingerprint)) {
      throw new Failure(
        'fatal',
        `Connection ${connection} knows pipeline ${name} with ${difference}. Use CREATE OR REPLACE to keep its position, or give this one another name.`,
      );
    }
    if ([...horizons.values()].some(({ loaded }) => loaded > 0)) this.checkKept(known.tables);
    if (!replace && known.fingerprint === fingerprint && isDeepStrictEqual(known.tables, tables)) return known;
    const definedBy = replace || difference ? id : known.definedBy;
    return { ...known, fingerprint, tables, definedBy, epoch: known.epoch + 1 };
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
