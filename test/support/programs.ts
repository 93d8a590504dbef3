import { spawnSync } from 'node:child_process';

/** Says why tests that need `program` are skipped, or gives undefined where it is installed. In CI a missing one fails. */
export function missing(program, packages) {
  if (spawnSync('sh', ['-c', 'command -v "$0"', program]).status === 0) return undefined;
  const reason = `${program} is not installed (apt-get install --no-install-recommends ${packages})`;
  if (process.env.CI) throw new Error(reason);
  console.warn(`Skipping tests: ${reason}`);
  return reason;
}
