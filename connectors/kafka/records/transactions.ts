import type { AbortedTransaction } from '../protocol/fetch.ts';

/** Tells which batches belong to aborted transactions, as it is shown a fetch's batches in order. */
export class AbortedTransactions {
  /** The first offsets of each producer's transactions whose abort markers are still to come, in order. */
  private readonly byProducer = new Map<string, number[]>();

  constructor(transactions: readonly AbortedTransaction[]) {
    for (const { producer, firstOffset } of transactions.toSorted(
      (left, right) => left.firstOffset - right.firstOffset,
    )) {
      const offsets = this.byProducer.get(producer) ?? [];
      offsets.push(firstOffset);
      this.byProducer.set(producer, offsets);
    }
  }

  covers(producer: string, offset: number): boolean {
    return (this.byProducer.get(producer)?.[0] ?? Number.POSITIVE_INFINITY) <= offset;
  }

  /** Takes note of an abort marker. */
  end(producer: string, offset: number): void {
    while (this.covers(producer, offset)) this.byProducer.get(producer)?.shift();
  }

  remaining(): AbortedTransaction[] {
    return [...this.byProducer].flatMap(([producer, offsets]) =>
      offsets.map((firstOffset) => ({ producer, firstOffset })),
    );
  }
}
