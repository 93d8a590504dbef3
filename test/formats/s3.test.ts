import { withS3 } from '../support/s3.ts';
import { formatContract } from './contract.ts';

withS3('S3', (s3) =>
  formatContract(['gzip', 'parquet', 'orc', 'avro'], async () => {
    const bucket = await s3.server.createBucket();
    return {
      source: `${s3.server.source(bucket)} POLL_SECONDS 0.1`,
      put: (name, bytes) => s3.server.put(bucket, name, bytes),
    };
  }),
);
