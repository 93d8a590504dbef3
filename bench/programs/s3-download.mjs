// The peer: lists a bucket and downloads each object with the AWS SDK, 32 at a time, and keeps nothing.
import { GetObjectCommand, paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import report from './report.cjs';

const [endpoint, Bucket, accessKeyId, secretAccessKey] = process.argv.slice(2);
const client = new S3Client({
  endpoint,
  region: 'us-east-1',
  forcePathStyle: true,
  credentials: { accessKeyId, secretAccessKey },
  responseChecksumValidation: 'WHEN_REQUIRED',
});
const keys = [];
for await (const { Contents } of paginateListObjectsV2({ client }, { Bucket }))
  keys.push(...Contents.map(({ Key }) => Key));
let bytes = 0;
async function download() {
  for (let Key = keys.pop(); Key; Key = keys.pop())
    for await (const chunk of (await client.send(new GetObjectCommand({ Bucket, Key }))).Body) bytes += chunk.length;
}
await Promise.all(Array.from({ length: 32 }, download));
client.destroy();
report({ counts: { bytes } });
