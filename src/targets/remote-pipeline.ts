import type { Destination, DestinationHold, PipelineRecord, RemoteName } from '../core/destination.ts';
import { Failure } from '../core/errors.ts';
import { pipelineLabel } from '../core/pipeline-label.ts';
import { type Horizon, NO_RECORDS } from '../core/stream.ts';
import { type PipelineName, type Registration, type Reposition, type Table, tableLabel } from '../core/target.ts';

const NO_HORIZONS = new Map<string, Horizon>();

/** A hold whose destination knows the pipeline as it is defined now. */
export interface Registered {
  readonly hold: DestinationHold;
  readonly epoch: number;
}

/** A pipeline's identity and epochs in one destination. Each change can be repeated after a crash. */
export class RemotePipeline {
  private readonly destination: Destination;
  private readonly connection: string;
  private readonly pipeline: PipelineName;
  private readonly tables: readonly RemoteName[];

  constructor(destination: Destination, connection: string, pipeline: PipelineName, tables: readonly RemoteName[]) {
    this.destination = destination;
    this.connection = connection;
    this.pipeline = pipeline;
    this.tables = tables;
  }

  /** The caller closes the hold. `tables` are as they are now. */
  async register(registration: Registration, tables: readonly Table[], replace: boolean): Promise<Registered> {
    const hold = await this.acquire(this.pipeline.name);
    try {
      const record = this.recordFor(hold, registration, tables, replace);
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

  retire(): Promise<boolean> {
    return this.holding(this.pipeline.name, async (hold) => {
      if (hold.record) await hold.amend({ record: undefined, horizons: NO_HORIZONS });
      return hold.record !== undefined;
    });
  }

  private recordFor(
    hold: DestinationHold,
    { id, name, fingerprint }: Registration,
    tables: readonly Table[],
    replace: boolean,
  ): PipelineRecord {
    const known = hold.record;
    const identities = Object.fromEntries(
      tables.map(({ schema, name, identity }) => [tableLabel({ schema, name }), identity]),
    );
    if (!known) return { id, fingerprint, epoch: 1, tables: identities };
    // With the same id, the destination is a backup from before the pipeline was replaced.
    if (known.fingerprint !== fingerprint && !replace && known.id !== id) {
      throw new Failure(
        'fatal',
        `Connection ${this.connection} knows pipeline ${name} with another source (${known.fingerprint}). Use CREATE OR REPLACE to keep its position, or give this one another name.`,
      );
    }
    const lost = Object.keys(identities).find(
      (label) => (known.tables[label] ?? identities[label]) !== identities[label],
    );
    if (lost && [...hold.horizons.values()].some(({ loaded }) => loaded > 0)) {
      throw new Failure(
        'fatal',
        `Table ${this.connection}.${lost} was dropped or replaced, and the rows that were loaded went with it. To load afresh, run DROP PIPELINE ${pipelineLabel(this.pipeline)} and create it again.`,
      );
    }
    const isSame =
      known.fingerprint === fingerprint &&
      Object.keys(identities).every((label) => known.tables[label] === identities[label]);
    return isSame && !replace ? known : { ...known, fingerprint, tables: identities, epoch: known.epoch + 1 };
  }

  private async underBoth(
    name: string,
    work: (from: DestinationHold, record: PipelineRecord, to: DestinationHold) => Promise<void>,
  ): Promise<void> {
    if (name.toLowerCase() === this.pipeline.name.toLowerCase()) return;
    await this.holding(this.pipeline.name, (from) =>
      this.holding(name, async (to) => {
        if (!from.record) return;
        if (to.record && to.record.id !== from.record.id)
          throw new Failure('fatal', `Connection ${this.connection} knows another pipeline ${name}.`);
        await work(from, from.record, to);
      }),
    );
  }

  private acquire(name: string): Promise<DestinationHold> {
    return this.destination.acquire(`${this.pipeline.database}.${name}`.toLowerCase(), this.tables);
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
