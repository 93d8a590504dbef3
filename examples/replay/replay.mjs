// Replays a bucket, with the AWS SDK's usual credentials: BUCKET=archive node examples/replay/replay.mjs
// S3_ENDPOINT names a service other than Amazon's.
import { s3 } from 'penstock';
import { loadOrders } from '../orders.mjs';

const { BUCKET, S3_ENDPOINT } = process.env;
if (!BUCKET) throw new Error('Set BUCKET.');
await loadOrders('replay', s3({ endpoint: S3_ENDPOINT, bucket: BUCKET, filter: '**/*.jsonl*' }), true);
