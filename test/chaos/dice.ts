import { createHash } from 'node:crypto';
import { randomFrom } from '../../bench/data.ts';

/** Seeded choices. Each label has a sequence of its own, so that timing in one part cannot change another's. */
export class Dice {
  constructor(...labels) {
    this.labels = labels;
    this.next = randomFrom(createHash('sha256').update(labels.join(' ')).digest().readUInt32BE());
  }

  for(label) {
    return new Dice(...this.labels, label);
  }

  /** A whole number from `least` to `most`. */
  between(least, most) {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  oneIn(count) {
    return this.between(1, count) === 1;
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  shuffle(choices) {
    const left = [...choices];
    return choices.map(() => left.splice(this.between(0, left.length - 1), 1)[0]);
  }
}
