import { existsSync } from 'node:fs';
import { DeleteObjectCommand, GetObjectCommand, paginateListObjectsV2 } from '@aws-sdk/client-s3';
import { KEY_ID, SECRET } from '../../bench/s3-server.ts';

export async function keysOf({ client }, Bucket) {
  const keys = [];
  for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket }))
    keys.push(...Contents.map(({ Key }) => Key));
  return keys;
}

export async function removeKeys({ client }, Bucket, keys) {
  for (const Key of keys) await client.send(new DeleteObjectCommand({ Bucket, Key }));
}

/** Copies the objects that a folder lacks into it. */
export async function mirror(server, Bucket, folder) {
  for (const Key of await keysOf(server, Bucket)) {
    if (existsSync(folder.path(Key))) continue;
    const got = await server.client.send(new GetObjectCommand({ Bucket, Key })).catch((error) => {
      // A failed commit's files may be gone by now.
      if (error.name !== 'NoSuchKey') throw error;
    });
    if (got) folder.write(Key, await got.Body.transformToByteArray());
  }
}

export const optionsFor = (bucket, endpoint) => ({
  url: `s3://${bucket}`,
  endpoint,
  access_key_id: KEY_ID,
  secret_access_key: SECRET,
});
