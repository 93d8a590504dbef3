import { readFileSync } from 'node:fs';
import { concurrently } from '../../connectors/files/concurrently.ts';
import { onlyFile } from '../inputs/write.ts';
import { KEY_ID, S3Server, SECRET } from '../s3-server.ts';
import { type Case, speed } from '../suite/case.ts';
import { CEPH } from '../suite/needs.ts';
import { asOutput, counting } from '../suite/outputs.ts';
import { ORDERS, scriptOf } from './loads.ts';
import { intoWarehouse, readingOf } from './warehouse.ts';

/** Cuts the file into objects of equal rows, whose names sort in the file's order. */
async function upload(server: S3Server, bucket: string, file: Buffer, objects: number, rows: number): Promise<void> {
  const ends = [0];
  for (let row = 1, end = 0; row <= rows; row++) {
    end = file.indexOf('\n', end) + 1;
    if (row >= (rows * ends.length) / objects) ends.push(end);
  }
  await concurrently([...ends.keys()].slice(1), 16, (index) =>
    server.put(bucket, `orders/${String(index).padStart(6, '0')}.json`, file.subarray(ends[index - 1], ends[index])),
  );
}

function fromS3(name: string, objects: number, allRows: number): Case {
  return {
    name,
    needs: [CEPH],
    async setUp(stage) {
      const rows = stage.scaled(allRows);
      const folder = await stage.input(ORDERS.input, rows);
      const server = await S3Server.start();
      stage.atEnd(() => server.stop());
      const bucket = await server.createBucket();
      const file = readFileSync(onlyFile(folder));
      await upload(server, bucket, file, stage.scaled(objects), rows);
      const { run, output } = intoWarehouse(stage, ORDERS, scriptOf(ORDERS, server.source(bucket)));
      return {
        rows,
        ours: { run, output, expected: () => readingOf(ORDERS, folder) },
        peers: [
          {
            name: 'the AWS SDK, downloading only',
            compare: speed(),
            ...counting(() => stage.node('s3-download.mjs', server.endpoint, bucket, KEY_ID, SECRET)),
            expected: async () => asOutput({ bytes: file.length }),
          },
        ],
      };
    },
  };
}

export const S3_CASES = [fromS3('s3-one-object', 1, 2_000_000), fromS3('s3-2000-objects', 2000, 40_000)];
