import { type Observable, Subject } from 'rxjs';

/** Counts the statements that may have changed a table, so that commits check theirs only after one. */
export class SchemaChanges {
  private readonly subject = new Subject<void>();
  private started = 0;
  private running = 0;

  get completed(): Observable<void> {
    return this.subject;
  }

  /** Undefined while such a statement runs. */
  get version(): number | undefined {
    return this.running > 0 ? undefined : this.started;
  }

  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    this.started++;
    this.running++;
    try {
      return await work();
    } finally {
      this.running--;
      this.subject.next();
    }
  }
}
