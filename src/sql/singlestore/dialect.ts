import type { Dialect } from '../dialect.ts';

export const singleStore: Dialect = { parse: () => undefined };
