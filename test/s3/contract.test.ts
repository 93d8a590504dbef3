import { withS3 } from '../support/s3.ts';
import { sourceContract } from '../support/source-contract.ts';

withS3('S3', (s3) => {
  async function openSource() {
    const bucket = await s3.server.createBucket();
    let sent = 0;
    return {
      source: `${s3.server.source(bucket)} POLL_SECONDS 0.1`,
      send: (stream, texts) => s3.server.put(bucket, `${stream}/${String(sent++).padStart(6, '0')}`, texts.join('')),
    };
  }
  sourceContract(openSource, ['csv']);
});
