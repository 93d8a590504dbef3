import { arrays } from './arrays.ts';
import { casts } from './casts.ts';
import { geometry } from './geometry.ts';
import type { Rewrite } from './rewrite.ts';
import { special } from './special.ts';
import { texts } from './texts.ts';
import { times } from './times.ts';

/** Every function of ours, by its name in lower case. */
export const REWRITES: ReadonlyMap<string, Rewrite> = new Map(
  Object.entries({ ...casts, ...times, ...texts, ...arrays, ...geometry, ...special }),
);
