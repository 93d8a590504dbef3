import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { corpus } from '../support/corpus.ts';
import { from, referencePage, statement } from '../support/reference.ts';
import { withS3 } from '../support/s3.ts';

withS3("Ocient's page on Parquet", (s3) => {
  test('runs as printed, with our endpoint and keys', async (context) => {
    const page = referencePage(context, 'ocient-parquet-from-s3');
    const rig = await s3.open();
    const { workspace } = rig;
    await rig.put('metabase_samples/parquet/orders.parquet', readFileSync(corpus(context, 'orders', 'orders.parquet')));
    const printed = (opening) =>
      statement(page, `\n${opening}`).replace(/S3\s+ENDPOINT '.*'\s+BUCKET '.*'/, s3.server.source(rig.bucket));

    await workspace.sql(`${printed('CREATE DATABASE')} USE metabase; ${printed('CREATE TABLE')}`);
    const previewed = from(page, 'id         user_id')
      .split('\n')
      .slice(2, 7)
      .map((line) => line.split(/ +/));
    // The page misprints the ids.
    expect(await workspace.sql(printed('PREVIEW PIPELINE'))).toEqual(
      previewed.map(([, user, product, subtotal, tax, total, discount, day, time, quantity], index) => ({
        id: index + 1,
        user_id: Number(user),
        product_id: Number(product),
        subtotal: Number(subtotal),
        tax: Number(tax),
        total: Number(total),
        discount: discount === 'NULL' ? null : Number(discount),
        created_at: `${day} ${time.replace(/0+$/, '')}`,
        quantity: Number(quantity),
      })),
    );

    await workspace.sql(printed('CREATE PIPELINE') + printed('START PIPELINE'));
    expect(await workspace.sql(printed('SHOW PIPELINE_STATUS'))).toMatchObject([
      {
        database_name: 'metabase',
        table_names: ['public.orders'],
        status: 'COMPLETED',
        percent_complete: 1,
        files_processed: 1,
        records_loaded: 18_760,
      },
    ]);
    expect(await workspace.column(`DROP PIPELINE orders_pipeline; ${printed('SELECT COUNT')}`)).toEqual([18_760]);
  });
});
