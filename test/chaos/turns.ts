/** Runs pieces of work one at a time, in the order given. */
export class Turns {
  #last = Promise.resolve();

  take(work) {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }
}
