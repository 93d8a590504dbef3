import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { PenstockError } from '../core/errors.ts';
import { leaveHeapAlone } from '../core/heap.ts';
import type { Session } from '../engine/session.ts';
import { hold } from '../server/hold.ts';
import type { OpenOptions, Penstock } from './api/penstock.ts';
import { Statements } from './statements.ts';

/** Opens a data directory in this process, and makes it if it is missing. It is the one that `--data` names. */
export async function open(dataDirectory = '.penstock', { directory = '.' }: OpenOptions = {}): Promise<Penstock> {
  leaveHeapAlone();
  const path = resolve(dataDirectory);
  const statements = new Statements(resolve(directory));
  await mkdir(path, { recursive: true, mode: 0o700 });
  const held = await hold(path, (output) => statements.take(output), 'run');
  if (!held)
    throw new PenstockError(`${path} is open already, here or in another process. A program needs one of its own.`);
  const { Embedded } = await import('./embedded.ts');
  return new Embedded({ ...held, client: held.client as Session }, statements);
}
