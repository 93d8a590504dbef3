import { createRequire } from 'node:module';
import type { Observable } from 'rxjs';

/**
 * One of our observables as one of the program's own rxjs. The engine has a bundled copy, since
 * the package is two hundred files, which would be a sixth of a small load's time.
 */
export function exposed<Value>(own: Observable<Value>): Observable<Value> {
  const theirs = createRequire(import.meta.url)('rxjs') as typeof import('rxjs');
  return new theirs.Observable((subscriber) => own.subscribe(subscriber));
}
