import { allocate } from '../../../src/core/buffers.ts';

const LENGTH_BYTES = 4;
/** A broker sends one record batch whole however large it is, and takes none over 100 MiB by default. */
const MAX_ANSWER_BYTES = 256 * 1024 * 1024;

/** Cuts what a socket gives into answers, each of which follows its length. */
export class Frames {
  private readonly length = Buffer.alloc(LENGTH_BYTES);
  private filling: Buffer = this.length;
  private filled = 0;

  /** Gives the answers that this chunk completes, each in a buffer of its own. Throws if they are not Kafka's. */
  add(chunk: Buffer): Buffer[] {
    const answers: Buffer[] = [];
    for (let at = 0; at < chunk.length; ) {
      const copied = chunk.copy(this.filling, this.filled, at);
      at += copied;
      this.filled += copied;
      if (this.filled < this.filling.length) break;
      this.filled = 0;
      if (this.filling !== this.length) {
        answers.push(this.filling);
        this.filling = this.length;
        continue;
      }
      const length = this.length.readInt32BE();
      if (length < LENGTH_BYTES || length > MAX_ANSWER_BYTES) throw new Error("its answer is not in Kafka's protocol");
      this.filling = allocate(length);
    }
    return answers;
  }
}
