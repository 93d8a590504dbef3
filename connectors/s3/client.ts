import type * as Sdk from '@aws-sdk/client-s3';
import { Failure } from '../../src/core/errors.ts';
import type { Access } from './access.ts';

export interface Connection {
  readonly sdk: typeof Sdk;
  readonly client: Sdk.S3Client;
  /** Anonymous, where the SDK's chain had no credentials. */
  readonly access: Access;
}

const NO_NOTICE = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED';

/** Loads the SDK, which is large, on first use. It makes no request to the service. */
export async function connect(access: Access): Promise<Connection> {
  const sdk = await import('@aws-sdk/client-s3');
  // A request that queued for a socket would look stalled. Callers bound how many there are.
  const agent = { keepAlive: true, maxSockets: Number.POSITIVE_INFINITY };
  const client = createClient(sdk, {
    endpoint: access.endpoint,
    region: access.region,
    forcePathStyle: access.pathStyle,
    // Retries are ours, so that each is counted and resumes where the last one stopped.
    maxAttempts: 1,
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { httpAgent: agent, httpsAgent: agent },
    // It would otherwise tell the console of each failed upload.
    logger: { debug() {}, info() {}, warn() {}, error() {} },
    ...identityOf(access),
  });
  try {
    await client.config.credentials();
    return { sdk, client, access };
  } catch (error) {
    client.destroy();
    if (/from any providers/.test((error as Error).message)) return connect({ ...access, credentials: 'anonymous' });
    // A provider's own message may quote a credentials file or a helper's output.
    throw new Failure(
      'fatal',
      'The AWS SDK could not load its credentials. Check AWS_PROFILE, or state ACCESS_KEY_ID.',
    );
  }
}

/** The SDK's notice about its own future versions is not one that a user can act on. */
function createClient(sdk: typeof Sdk, config: Sdk.S3ClientConfig): Sdk.S3Client {
  const wasSet = NO_NOTICE in process.env;
  process.env[NO_NOTICE] ??= 'true';
  try {
    return new sdk.S3Client(config);
  } finally {
    if (!wasSet) delete process.env[NO_NOTICE];
  }
}

function identityOf({ credentials }: Access): Sdk.S3ClientConfig {
  if (credentials === 'chain') return {};
  if (credentials !== 'anonymous') return { credentials: { ...credentials } };
  return { credentials: { accessKeyId: '', secretAccessKey: '' }, signer: { sign: async (request) => request } };
}
