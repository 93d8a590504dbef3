import { Failure } from '../../core/errors.ts';

/** Says that something else is down. No record is rejected: the pipeline backs off, and resumes from its last commit. */
export class Outage extends Failure {
  constructor(message: string, options?: { readonly cause?: unknown }) {
    super('retry', message, options?.cause);
  }
}

/** Says that a target has stored nothing of a commit because of some row in it. That row's record is then found and rejected. */
export class RowRefusal extends Failure {
  constructor(message: string, options?: { readonly cause?: unknown }) {
    super('row', message, options?.cause);
  }
}
