import { PenstockError } from '../../src/core/errors.ts';
import type { AccessOptions } from './options.ts';

export interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

/** Where a bucket is, and how to be let in. Only `credentials` holds secrets. */
export interface Access {
  readonly bucket: string;
  readonly endpoint: string | undefined;
  readonly region: string;
  readonly pathStyle: boolean;
  readonly credentials: Keys | 'chain' | 'anonymous';
  readonly timeoutMs: number;
}

const AMAZON_HOST = /\.amazonaws\.com(\.cn)?$/;
const AMAZON_REGION = /[.-]([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com/;

/** No message here quotes a value: a secret may have been put in the wrong place. */
export function accessOf(options: AccessOptions): Access {
  if (!/^[\w.-]+$/.test(options.bucket))
    throw new PenstockError("BUCKET takes the bucket's name alone, with no s3:// and no path. Folders go in PREFIX.");
  const url = options.endpoint === undefined ? undefined : endpointOf(options.endpoint);
  const region =
    options.region ?? (AMAZON_REGION.exec(url?.hostname ?? '')?.[1] || process.env.AWS_REGION || 'us-east-1');
  if (!/^[a-z\d]([a-z\d-]*[a-z\d])?$/i.test(region))
    throw new PenstockError("REGION takes a name such as 'us-east-1'.");
  return {
    bucket: options.bucket,
    endpoint: url?.href.replace(/\/$/, ''),
    region,
    pathStyle: options.enable_path_style_access ?? (url !== undefined && !AMAZON_HOST.test(url.hostname)),
    credentials: credentialsOf(options),
    timeoutMs: options.read_timeout_seconds * 1000,
  };
}

function endpointOf(text: string): URL {
  const full = text.includes('://') ? text : `https://${text}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (text.includes('@') || url?.search || url?.hash)
    throw new PenstockError(
      'ENDPOINT takes no user, password or query. Keys go in ACCESS_KEY_ID and SECRET_ACCESS_KEY.',
    );
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:')
    throw new PenstockError("ENDPOINT takes a URL such as 'https://host:9000'.");
  return url;
}

function credentialsOf(options: AccessOptions): Access['credentials'] {
  const { access_key_id: accessKeyId, secret_access_key: secretAccessKey, session_token: sessionToken } = options;
  if (accessKeyId && secretAccessKey) {
    if (/[^\x20-\x7e]/.test(accessKeyId + (sessionToken ?? '')))
      throw new PenstockError('ACCESS_KEY_ID or SESSION_TOKEN has a line break or another character that no key has.');
    return { accessKeyId, secretAccessKey, sessionToken: sessionToken || undefined };
  }
  if (accessKeyId === secretAccessKey && !sessionToken) return accessKeyId === undefined ? 'chain' : 'anonymous';
  throw new PenstockError(
    'State both ACCESS_KEY_ID and SECRET_ACCESS_KEY, or both empty for anonymous access, or neither. SESSION_TOKEN needs both.',
  );
}
