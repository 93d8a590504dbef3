import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats its `step`, which gives how long to pause, until it is stopped or throws. */
export class Routine {
  /** The message of what it threw. */
  problem;
  #isStopped = false;
  #ended;

  start() {
    this.#ended = this.#repeat().catch((error) => {
      this.problem = error.message;
    });
  }

  async stop() {
    this.#isStopped = true;
    await this.#ended;
  }

  async #repeat() {
    while (!this.#isStopped) await sleep(await this.step());
  }
}
