import { codeOf, Failure, UnreadableFile } from '../../src/core/errors.ts';
import { isTlsRefusal } from '../../src/core/tls.ts';
import type { Access } from './access.ts';

// A service's error text can repeat the key id, the token and the signature. So messages are made
// from its status and its code alone, and the SDK's error is never kept as a cause.

/** The object is no longer there in the version that was asked for. */
export class VersionGone extends Error {}

export type RequestKind = 'list' | 'head' | 'get' | 'put' | 'delete';

interface ServiceError {
  readonly name?: string;
  readonly $metadata?: { readonly httpStatusCode?: number };
  readonly $response?: { readonly headers?: Readonly<Record<string, string>> };
}

const PASSING_STATUSES = [408, 429];
/** The SDK corrects for a skewed clock on the next request. */
const PASSING_CODES = ['RequestTimeout', 'RequestTimeTooSkewed', 'SlowDown'];
const WRONG_REGION_CODES = ['PermanentRedirect', 'AuthorizationHeaderMalformed', 'IllegalLocationConstraintException'];

export function statusOf(error: unknown): number | undefined {
  return (error as ServiceError).$metadata?.httpStatusCode;
}

export function placeOf({ bucket, endpoint, region }: Access): string {
  return `bucket ${bucket} ${endpoint ? `at ${endpoint}` : `in ${region}`}`;
}

/** What an error of the SDK means, for a listing or for a request about one object. */
export function classify(error: unknown, access: Access, kind: RequestKind): Error {
  const { name = '', $response } = error as ServiceError;
  const status = statusOf(error);
  const place = placeOf(access);
  if (status === undefined || status < 300) return unanswered(error, place);

  const code = /^[A-Z][a-z][A-Za-z]{0,60}$/.test(name) && !/^(Unknown)?(Error)?$/.test(name) ? name : undefined;
  const answer = code ? `${status} ${code}` : `status ${status}`;
  if ((status >= 500 && status !== 501) || PASSING_STATUSES.includes(status) || PASSING_CODES.includes(name))
    return new Failure('retry', `${place} answered ${answer}`);
  const fatal = (message: string): Failure => new Failure('fatal', `${message} (${answer}).`);
  const given = (option: string): string =>
    access.credentials === 'chain' ? `the ${option} that the AWS SDK found` : option;
  if (code === 'NoSuchBucket' || code === 'InvalidBucketName') return fatal(`There is no ${place}. Check BUCKET`);
  if (code === 'InvalidAccessKeyId') return fatal(`${given('ACCESS_KEY_ID')} is not known to ${place}`);
  if (code === 'SignatureDoesNotMatch') return fatal(`${given('SECRET_ACCESS_KEY')} is wrong for ${place}`);
  if (code === 'ExpiredToken' || code === 'InvalidToken')
    return fatal(`${given('SESSION_TOKEN')} has expired or is wrong for ${place}`);
  if (status < 400 || WRONG_REGION_CODES.includes(name)) {
    const region = $response?.headers?.['x-amz-bucket-region']?.match(/^[a-z\d-]+$/)?.[0];
    return fatal(`The ${place} is ${region ? `in region ${region}` : 'elsewhere'}. Check REGION and ENDPOINT`);
  }
  const who = access.credentials === 'anonymous' ? 'with no credentials' : `to ${given('ACCESS_KEY_ID')}`;
  if (kind === 'list')
    return fatal(
      status === 403
        ? `Listing ${place} is denied ${who}`
        : `The ${place} cannot be listed. Check ENDPOINT and the credentials`,
    );
  if (kind === 'put') return fatal(`Writing to ${place} is ${status === 403 ? `denied ${who}` : 'refused'}`);
  if (status === 404 || status === 412 || status === 416) return new VersionGone();
  if (code === 'InvalidObjectState')
    return new UnreadableFile(`the object is archived, and must be restored (${answer})`);
  const act = kind === 'delete' ? 'removing' : 'reading';
  return new UnreadableFile(`${act} the object is ${status === 403 ? `denied ${who}` : 'refused'} (${answer})`);
}

function unanswered(error: unknown, place: string): Failure {
  const code = codeOf(error) ?? '';
  if (isTlsRefusal(code)) {
    return new Failure(
      'fatal',
      `TLS failed with ${place} (${code}). Check ENDPOINT, or name its authority's certificate in NODE_EXTRA_CA_CERTS.`,
    );
  }
  const reason = /^[A-Z_]+$/.test(code) ? code : (error as Error).name;
  return new Failure('retry', `${place} ${statusOf(error) ? 'gave a broken answer' : 'cannot be reached'} (${reason})`);
}
