import type { Dialect } from '../dialect.ts';

export const databend: Dialect = { parse: () => undefined };
