import type { Ledger, StreamRead } from '../../src/core/source.ts';
import type { Place } from '../../src/core/stream.ts';
import type { Partition } from './cluster.ts';

/** One partition, and how far it has been fetched. */
export class Cursor {
  readonly partition: Partition;
  readonly read: StreamRead;
  /** A run that ends stops before this offset. */
  readonly until: number;
  position: number;
  private readonly ledger: Ledger;
  private end = 0;

  constructor(partition: Partition, from: Place, until: number, ledger: Ledger, onAnchored: () => void) {
    const { name, topic } = partition;
    this.partition = partition;
    this.position = from.position;
    this.until = until;
    this.ledger = ledger;
    this.read = {
      streamId: name,
      name,
      from,
      metadata: (key) => (key === 'topic' ? topic : key === 'partition' ? partition.partition : null),
      mark: (previous) => previous ?? null,
      cancel: () => {},
      finish: onAnchored,
    };
  }

  get isDone(): boolean {
    return this.position >= this.until;
  }

  get isCaughtUp(): boolean {
    return this.isDone || this.position >= this.end;
  }

  /** Notes where the partition ends now, which gives its lag. */
  sawEnd(end: number): void {
    const { name } = this.partition;
    this.end = Math.max(this.end, end);
    if (this.ledger.checkpoints.get(name)?.note?.size !== this.end)
      this.ledger.note(name, { name, status: 'LOADING', size: this.end });
  }
}
