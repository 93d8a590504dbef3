import { PenstockError } from '../../core/errors.ts';

/** The refusal of what only the full token may do. */
export class Denied extends PenstockError {
  constructor(action: string) {
    super(`The read-only token cannot ${action}.`);
  }
}
