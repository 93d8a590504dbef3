import { violations } from '../support/checker.ts';
import { Routine } from './routine.ts';
import { BAD_EVERY } from './sources.ts';
import { sum } from './sum.ts';
import { Turns } from './turns.ts';

const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [300, 1500];

/** Reads a target over and over while faults go on. Whatever it sees must be whole commits, in order, and must stay. */
export class Reader extends Routine {
  readings = 0;
  /** Why the last reading failed, as it may while a server is down. */
  obstacle;
  /** What it last saw. */
  held = { rows: [], rejects: [], counts: { loaded: 0, filtered: 0, rejected: 0 } };
  #nothing = this.held;
  #turns = new Turns();

  constructor(target, lengths) {
    super();
    this.target = target;
    this.lengths = lengths;
  }

  /** A costly reading is followed by a longer pause. */
  async step() {
    const startedAt = Date.now();
    await this.#turns.take(() => this.#read());
    return Math.min(Math.max(Date.now() - startedAt, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
  }

  /** Does something after which the target may hold less. */
  lookingAway(work) {
    return this.#turns.take(async () => {
      await work();
      this.held = this.#nothing;
    });
  }

  get unseen() {
    return sum(this.lengths) - sum(Object.values(this.held.counts));
  }

  /** Whether it has seen each stream up to these lengths, but for a last record that may be filtered or half written. */
  hasSeen(lengths) {
    const reached = lengths.map(() => 0);
    for (const { stream, n } of this.held.rows) reached[stream] = n + 1;
    return lengths.every((length, stream) => reached[stream] >= length - 3);
  }

  async #read() {
    const held = await this.target.read().catch((error) => {
      this.obstacle = error.message;
    });
    if (!held) return;
    this.obstacle = undefined;
    const problems = violations(this.lengths, held, true, BAD_EVERY);
    if (held.problem) problems.push(held.problem);
    if (held.rows.length < this.held.rows.length)
      problems.push(`${held.rows.length} rows, after ${this.held.rows.length}`);
    if (problems.length > 0) throw new Error(`a reader saw: ${problems.slice(0, 3).join('; ')}`);
    this.held = held;
    this.readings++;
  }
}
