import { Routine } from './routine.ts';

const TICK_MS = 200;
const TICKS_AT_REST = 8;

/** Feeds a source all the time, and faster around each fault. A steady flood would spend the CPU on commits that no fault meets. */
export class Feeder extends Routine {
  #ticks = 0;
  #hurried = 0;

  constructor(source) {
    super();
    this.source = source;
  }

  /** The next so many ticks each have a feed. */
  hurry(feeds) {
    this.#hurried = feeds;
  }

  async step() {
    if (this.#hurried-- > 0 || this.#ticks++ % TICKS_AT_REST === 0) await this.source.feed();
    return TICK_MS;
  }
}
