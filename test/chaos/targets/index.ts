import { delta, deltaOnS3 } from './delta.ts';
import { kafka } from './kafka.ts';
import { postgres } from './postgres.ts';
import { warehouse } from './warehouse.ts';

/**
 * Each takes the stage and the episode's nodes, and gives:
 * - `script`: the statements that make it, and `table`: what follows INTO.
 * - `refusesNegatives`: whether its table has a check that only the target can apply.
 * - `isEmbedded`: whether it is in a node's data directory, so that no other process can load it.
 * - `read()`: what it holds, as the checker takes it, while faults go on. `readAtRest()`: the same with no node up, if it differs.
 * - `backUp()` and `restore()`, where it can be restored. With `restoresLive`, the nodes stay up for that.
 */
export const TARGETS = { warehouse, postgres, delta, 'delta-s3': deltaOnS3, kafka };
