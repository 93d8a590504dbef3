import type { BadDataTarget, DestinationHold } from '../core/destination.ts';
import { type Horizon, lowestOf, NO_RECORDS, START } from '../core/stream.ts';
import type { Commit, PipelineName, RejectOutbox, TargetWriter } from '../core/target.ts';

/** The one stream that a bad data target has. Its position is the number of the last parcel that it took. */
const PARCELS = 'parcels';

/**
 * Sends each rejected record on once, after every target has committed it. The warehouse first puts
 * records into numbered parcels, and the bad data target commits each parcel together with its number.
 */
export class BadDataSender {
  private readonly hold: DestinationHold;
  private readonly outbox: RejectOutbox;
  /** Each writer's horizons. */
  private readonly horizons: Map<string, Horizon>[];
  private sent: Horizon | undefined;
  /** The streams with rejected records that are in no parcel. */
  private waiting = new Set<string>();

  private constructor(hold: DestinationHold, outbox: RejectOutbox, writers: readonly TargetWriter[]) {
    this.hold = hold;
    this.outbox = outbox;
    this.horizons = writers.map(({ horizons }) => new Map(horizons));
    this.sent = hold.horizons.get(PARCELS);
  }

  /** Sends what an earlier run left, and gives writers that send after each commit. */
  static async around(
    writers: readonly TargetWriter[],
    target: BadDataTarget,
    outbox: RejectOutbox,
    { database, name }: PipelineName,
  ): Promise<TargetWriter[]> {
    const [{ pipelineId: id }] = writers;
    // The parcels belong to the id, which outlasts RENAME and ends with DROP.
    const hold = await target.acquire(id, `${database}.${name}`.toLowerCase());
    try {
      if (!hold.record)
        await hold.amend({ record: { id, fingerprint: PARCELS, epoch: 1, tables: {} }, horizons: new Map() });
      const sender = new BadDataSender(hold, outbox, writers);
      sender.waiting = await outbox.waitingStreams();
      await sender.send();
      return writers.map((writer, index) => sender.wrap(writer, sender.horizons[index]));
    } catch (error) {
      hold.close();
      throw error;
    }
  }

  private wrap(writer: TargetWriter, horizons: Map<string, Horizon>): TargetWriter {
    const commit = async (whole: Commit): Promise<void> => {
      await writer.commit(whole);
      for (const { streamId, to } of whole.advances) horizons.set(streamId, to);
      for (const { streamId } of whole.rejected) this.waiting.add(streamId);
      if (whole.advances.some(({ streamId }) => this.waiting.has(streamId))) await this.send();
    };
    const close = (): void => {
      writer.close();
      this.hold.close();
    };
    return { ...writer, commit, close, findRefused: writer.findRefused?.bind(writer) };
  }

  private async send(): Promise<void> {
    const { hold, outbox } = this;
    const last = (): number => this.sent?.place.position ?? 0;
    const lowest = (streamId: string): Horizon | undefined => lowestOf(this.horizons.map((each) => each.get(streamId)));
    await outbox.pack(new Map(Array.from(this.waiting, (streamId) => [streamId, lowest(streamId)])), last());
    this.waiting = await outbox.waitingStreams();
    for (let parcel = await outbox.parcelAfter(last()); parcel; parcel = await outbox.parcelAfter(last())) {
      const rejected = (this.sent?.rejected ?? 0) + parcel.records.length;
      const to = { ...NO_RECORDS, rejected, epoch: 1, name: PARCELS, place: { ...START, position: parcel.number } };
      await hold.commit({ rows: [], rejected: parcel.records, advances: [{ streamId: PARCELS, from: this.sent, to }] });
      this.sent = to;
    }
  }
}
