import { type Location, PenstockError } from '../../core/errors.ts';

export class HttpError extends PenstockError {
  readonly statusCode: number;
  readonly at: Location | undefined;

  constructor(statusCode: number, message: string, at?: Location) {
    super(message);
    this.statusCode = statusCode;
    this.at = at;
  }
}
