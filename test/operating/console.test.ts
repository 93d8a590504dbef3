import { expect, onTestFinished, test } from 'vitest';
import { launch, openTab } from '../console/browser.ts';
import { serve } from '../support/daemon.ts';
import { Folder } from '../support/folder.ts';
import { missing } from '../support/programs.ts';

const SELECT = "SELECT *, METADATA('filename') AS file, METADATA('rescued') AS rest";

test.skipIf(missing('chromium', 'chromium'))(
  "each statement works on the console's SQL page, and needs a token that may write",
  async () => {
    const folder = new Folder();
    folder.writeOld('in/a.json', '{"n":1,"extra":true}\n{"n":300}\n');
    const [daemon, browser] = await Promise.all([serve(folder), launch()]);
    onTestFinished(() => browser.close());
    await daemon.sql(`CREATE TABLE t (n TINYINT, file VARCHAR, rest JSON); CREATE TABLE u (n INT, file VARCHAR, rest JSON);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT json INTO t ${SELECT};
    START PIPELINE p ERROR LIMIT -1 FOREGROUND`);
    const { page, faults, shows, type } = await openTab(browser, daemon.url, '#/sql');
    await page.getByLabel('Token').fill(daemon.token);
    await page.keyboard.press('Enter');

    const statements = [
      [`DIFF PIPELINE p INTO u ${SELECT}`, 'now loading'],
      ['REPLAY PIPELINE p FROM EARLIEST TO LATEST INTO u', '|2|0|0|0'],
      ['ALTER TABLE t ALTER n TYPE INT; REPLAY PIPELINE p ERRORS', 'warehouse|LOADED|1'],
      ['AUDIT PIPELINE p', 'OK|2|2|by file'],
      ['EXPLAIN PIPELINE p', 'it has completed'],
      ['ALTER PIPELINE p SET ERROR RETENTION 1 DAY; FROM sys.pipeline_error_retention', '86400'],
      ["ALTER PIPELINE p RETRACT FILE 'in/a.json'; SELECT (SELECT count(*) FROM t), rest FROM u", '0|{"extra":true}'],
    ];
    for (const [sql, cells] of statements) {
      expect((await daemon.call('POST /v1/sql', { sql }, { as: daemon.readOnlyToken })).status, sql).toBe(403);
      await type(sql);
      await page.keyboard.press('ControlOrMeta+Enter');
      await shows('td', cells);
    }
    expect(faults).toEqual([]);
  },
);
