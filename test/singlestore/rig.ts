import { Workspace } from '../support/workspace.ts';

/** A workspace that loads one file after another through SingleStore's statements. */
export async function openRig() {
  const workspace = await Workspace.open();
  return Object.assign(workspace, {
    /** Gives the rows, each bad record as its line and message, and whether the pipeline failed. */
    async loadData(columns, clauses, content) {
      workspace.writeOld('in/a.txt', content);
      const succeeded = await workspace.run(
        `DROP PIPELINE IF EXISTS p; DROP TABLE IF EXISTS t; CREATE TABLE t (${columns});
        CREATE PIPELINE p AS LOAD DATA FS 'in/*' INTO TABLE t ${clauses};
        START PIPELINE p`,
        { untilIdle: true },
      );
      const errors = (await workspace.errors()).map(({ line, message }) => `${line}: ${message}`).sort();
      return { rows: (await workspace.sql('FROM t')).map(Object.values), errors, failed: !succeeded };
    },
  });
}
