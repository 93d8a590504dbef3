import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const SOCKET_NAME = 'penstock.sock';
/** The system cuts a longer socket path short, without an error. */
const LONGEST_PATH_BYTES = 100;

/** The folder of the control socket. Only its owner can enter it. */
export function controlFolder(dataDirectory: string): string {
  return join(dataDirectory, 'control');
}

export function socketPath(dataDirectory: string): string {
  return join(controlFolder(dataDirectory), SOCKET_NAME);
}

/** Gives `use` a path to the socket that is short enough, through a passing link if need be. */
export async function withShortPath<Result>(
  dataDirectory: string,
  use: (path: string) => Promise<Result>,
): Promise<Result> {
  if (Buffer.byteLength(socketPath(dataDirectory)) <= LONGEST_PATH_BYTES) return use(socketPath(dataDirectory));
  const folder = await mkdtemp(join(tmpdir(), 'penstock-'));
  try {
    await symlink(controlFolder(dataDirectory), join(folder, 'to'));
    return await use(join(folder, 'to', SOCKET_NAME));
  } finally {
    await rm(folder, { recursive: true });
  }
}
