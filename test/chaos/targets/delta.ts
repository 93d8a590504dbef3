import { cpSync, rmSync } from 'node:fs';
import { keysOf, mirror, optionsFor, removeKeys } from '../../delta/mirror.ts';
import { held } from '../../delta/replay.ts';
import { COLUMNS } from '../../support/checker.ts';
import { Folder } from '../../support/folder.ts';

/** The one file that is written over. It is only a hint, so a restore can leave it out. */
const LAST_CHECKPOINT = 't/_delta_log/_last_checkpoint';

function lake(options) {
  const stated = Object.entries({ ...options, pace_seconds: 0.3 }).map(
    ([name, value]) => `${name} = ${typeof value === 'string' ? `'${value}'` : value}`,
  );
  return {
    script: `CREATE CONNECTION lake TYPE = 'delta' ${stated.join(' ')}; CREATE TABLE lake.t (${COLUMNS});`,
    table: 'lake.t',
  };
}

function replaceFolder(from, to) {
  rmSync(to, { recursive: true, force: true });
  cpSync(from, to, { recursive: true });
}

/** The table is on the disk that fills. */
export function delta({ folder, disk }) {
  return {
    ...lake({ url: disk.path('lake') }),
    read: () => held(disk.path('lake/t')),
    backUp: () => replaceFolder(disk.path('lake'), folder.path('backup')),
    restore: () => replaceFolder(folder.path('backup'), disk.path('lake')),
  };
}

export async function deltaOnS3(stage) {
  const isCommit = (bytes) => /^PUT \S+\/\d{20}\.json/.test(bytes.toString('latin1', 0, 200));
  const { server, bucket, endpoint } = await stage.openBucket('target', isCommit);
  const copy = new Folder();
  const readInto = (folder) => mirror(server, bucket, folder).then(() => held(folder.path('t')));
  let kept = new Set();
  return {
    ...lake({ ...optionsFor(bucket, endpoint), read_timeout_seconds: 2 }),
    read: () => readInto(copy),
    // Afresh, since the copy keeps files that were removed later.
    readAtRest: () => server.turns.take(() => readInto(new Folder())),
    backUp: () =>
      server.turns.take(async () => {
        kept = new Set(await keysOf(server, bucket));
      }),
    restore: () =>
      server.turns.take(async () => {
        const later = (await keysOf(server, bucket)).filter((key) => !kept.has(key));
        await removeKeys(server, bucket, [...later, LAST_CHECKPOINT]);
        rmSync(copy.path('t'), { recursive: true, force: true });
      }),
  };
}
