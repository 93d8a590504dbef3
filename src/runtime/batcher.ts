import type { Part } from '../core/part.ts';
import { Signal } from '../core/signal.ts';
import type { Account } from './credits.ts';
import type { Extracted } from './extract.ts';

/** Small commits cost CPU, so under a backlog a batch grows to this weight, or this age. */
const BATCH_BYTES = 64 * 1024 * 1024;
const OLDEST_MS = 1000;

/** Gathers parts into batches: at once when the source is caught up, and large ones when it is not. */
export class Batcher {
  private readonly account: Account;
  private readonly wake = new Signal();
  private readonly queue: Part[] = [];
  private weight = 0;
  /** How many of the queued parts came before the source last caught up. */
  private urgent = 0;
  private since = 0;
  private isEnded = false;

  constructor(account: Account) {
    this.account = account;
    account.onStarved = () => this.wake.raise();
  }

  get isEmpty(): boolean {
    return this.queue.length === 0;
  }

  add(event: Extracted): void {
    if (event.kind === 'caught-up') this.urgent = this.queue.length;
    else {
      if (this.queue.length === 0) this.since = Date.now();
      this.queue.push(event);
      this.weight += event.weight;
    }
    this.wake.raise();
  }

  /** No more parts will come. Those in hand are still given. */
  end(): void {
    this.isEnded = true;
    this.wake.raise();
  }

  /** Resolves with the next batch, or with undefined after the last. */
  async next(): Promise<Part[] | undefined> {
    const { queue } = this;
    for (;;) {
      if (queue.length === 0 && this.isEnded) return undefined;
      const patience = this.since + OLDEST_MS - Date.now();
      const isDue =
        this.isEnded || this.urgent > 0 || this.weight >= BATCH_BYTES || patience <= 0 || this.account.isStarved;
      if (queue.length > 0 && isDue) return this.take();
      await this.wake.wait(queue.length > 0 ? patience : undefined);
    }
  }

  private take(): Part[] {
    let count = 0;
    let weight = 0;
    while (count < this.queue.length && weight < BATCH_BYTES) weight += this.queue[count++].weight;
    this.weight -= weight;
    this.urgent = Math.max(0, this.urgent - count);
    this.since = Date.now();
    return this.queue.splice(0, count);
  }
}
