import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { serve } from '../support/daemon.ts';
import { Folder } from '../support/folder.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { missing } from '../support/programs.ts';
import { launch, openTab } from './browser.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const NAME = `<b>a/b?#%</b>${MARKUP}`;
const TABLE = 'CREATE TABLE t (id BIGINT, note VARCHAR);';
const PIPELINE = `CREATE CONTINUOUS PIPELINE "${NAME}" SOURCE FILESYSTEM PREFIX 'landing/' FILTER '*.csv'
  EXTRACT FORMAT csv INTO t SELECT $1 AS id, $2 AS note;`;

describe.skipIf(missing('chromium', 'chromium'))('the console', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser.close());

  test('creates a pipeline, watches it load, opens a rejected record and drops it', async () => {
    const folder = new Folder();
    folder.writeOld('landing/first.csv', `9007199254740993,${MARKUP}\n`);
    const daemon = await serve(folder);
    const { page, faults, role, click, shows, type } = await openTab(browser, daemon.url);

    await page.getByLabel('Token').fill('wrong€');
    await click('button', 'Sign in');
    await shows('[role=alert]', 'refused that token');
    await page.getByLabel('Token').fill(daemon.token);
    await page.keyboard.press('Enter');
    await shows('main', 'No pipelines yet');

    await click('link', 'New pipeline');
    await shows('.cm-content', 'CREATE CONTINUOUS PIPELINE events');
    await type(TABLE);
    await page.keyboard.press('ControlOrMeta+Enter');
    await shows('.verdict', 'Done');
    // A preview sends one statement of the script, and its mistake is still placed in the whole.
    await type(`${TABLE}\n\n${PIPELINE.replace('csv INTO', 'cvs INTO')}`);
    await click('button', 'Preview');
    await shows('[role=alert]', 'Line 4, column 18');
    await shows('.cm-lintRange-error', 'cvs');
    await type(PIPELINE);
    await click('button', 'Preview');
    await shows('td', `9007199254740993|${MARKUP}`);
    await page.keyboard.press('Shift+Tab');
    await page.keyboard.press('Enter');
    await shows('.verdict', 'Done');

    await click('link', 'Pipelines');
    await click('link', NAME);
    await click('button', 'Start');
    await shows('.figures .value', '1|0|0|1 of 1');
    const bad = Array.from({ length: 60 }, (_, index) => `bad${index},${MARKUP}\n`);
    folder.writeOld(`landing/${MARKUP}.csv`, `2,x\n${bad.join('')}`);
    await shows('.figures .value', '2|0|60|2 of 2');
    await shows('.node h3', 'Transform');
    await expect.poll(() => page.locator('.chart.flow').textContent()).toMatch(/peak [1-9]/);

    await click('link', 'Files 2');
    await shows('td', `${MARKUP}.csv${folder.path('landing')}/|Loaded with errors`);
    expect(await page.locator('main img, main b').count()).toBe(0);
    await click('link', 'Rejected 60');
    await click('button', 'Next page');
    await page.getByRole('button', { name: /"bad0"/ }).click();
    await page.reload();
    await shows('.particulars pre', `bad0,${MARKUP}`);
    await shows('.particulars dd', `|id|${folder.path('landing', MARKUP)}.csv, line or row 2|`);
    await shows('.pager', '51–60 of 60');
    expect(await page.locator('h1').textContent()).toBe(NAME);
    expect(await page.locator('main img, main b').count()).toBe(0);
    await click('link', 'Definition');
    await shows('.definition', PIPELINE.slice(0, -1));

    await click('button', 'Stop');
    await shows('.titled', 'Stopped');
    await click('button', 'Drop');
    await role('dialog').waitFor();
    await page.keyboard.press('Enter');
    await role('dialog').waitFor({ state: 'detached' });
    expect(await daemon.sql('SELECT count(*) FROM sys.pipelines')).toEqual([[1]]);
    await click('button', 'Drop');
    await click('button', 'Drop pipeline');
    await shows('main', 'No pipelines yet');
    expect(faults).toEqual([]);
  });

  test('lets the read-only token look, and outlasts the daemon', async () => {
    const folder = new Folder();
    const kafka = await FakeKafka.open();
    const topic = await kafka.createTopic(1);
    await kafka.produce(topic, ['{"id":1}', '{"id":2}']);
    const daemon = await serve(folder);
    await daemon.sql(`${TABLE} CREATE PIPELINE orders SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}'
      EXTRACT FORMAT json INTO t SELECT $id; START PIPELINE orders`);
    const { page, faults, role, click, shows, type } = await openTab(
      browser,
      daemon.url,
      `#token=${daemon.readOnlyToken}`,
    );

    await shows('.chart h3', 'Throughput|Kafka lag|Rejects');
    expect(page.url()).toBe(`${daemon.url}/#/`);
    expect(await page.locator('main button, main .button').count()).toBe(0);
    await click('link', 'orders');
    await click('link', 'Partitions');
    await shows('td', `${topic}|0|2|2|0|2|0|0`);
    expect(await page.locator('main button').or(role('link', 'Definition')).count()).toBe(0);

    const background = () => page.evaluate('getComputedStyle(document.documentElement).backgroundColor');
    const dark = await background();
    await click('radio', 'Light theme');
    await click('link', 'SQL');
    await type("SELECT 9007199254740993 AS big, NULL AS absent, 'NULL' AS word");
    await page.reload();
    await page.getByRole('button', { name: 'Run' }).click();
    await shows('td', '9007199254740993|NULL (no value)|NULL');
    expect(await role('button', 'Preview').count()).toBe(0);
    expect(await background()).not.toBe(dark);

    await click('link', 'Pipelines');
    daemon.child.kill();
    await daemon.ended;
    await shows('[role=alert]', 'The daemon is not answering');
    await kafka.produce(topic, ['{"id":3}']);
    // The next port, which PostgreSQL's protocol would take, may be anyone's.
    await serve(folder, ['--port', new URL(daemon.url).port, '--pg', 'false']);
    await shows('tbody td', '|3|0');
    await role('alert').waitFor({ state: 'detached' });
    expect(faults).toEqual([]);
  });
});
