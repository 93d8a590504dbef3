import type { CatalogEntry } from '../../state/catalog.ts';

/** Every name that a pipeline has had, in lower case. A backfill knows its pipeline by the one that it had then. */
export function namesOf({ name, formerNames = [] }: CatalogEntry): string[] {
  return [name.toLowerCase(), ...formerNames];
}
