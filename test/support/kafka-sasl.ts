import { createHash, createHmac, pbkdf2Sync } from 'node:crypto';

/** A server's side of a login. It takes each of the client's messages, gives its reply, and returns whether it let the client in. */
export function* login(mechanism, { username, password }) {
  const first = yield;
  if (mechanism === 'PLAIN') return { isIn: first === `\0${username}\0${password}`, reply: '' };

  // RFC 5802.
  const digest = mechanism.replace('SCRAM-SHA-', 'sha');
  const hmac = (key, text) => createHmac(digest, key).update(text).digest();
  const bare = first.slice('n,,'.length);
  const challenge = `r=${/,r=(.*)$/.exec(bare)[1]}server,s=${btoa('salt')},i=4096`;
  const [unproved, proof] = (yield challenge).split(',p=');
  const salted = pbkdf2Sync(password, 'salt', 4096, hmac('', '').length, digest);
  const clientKey = hmac(salted, 'Client Key');
  const transcript = [bare, challenge, unproved].join();
  const signature = hmac(createHash(digest).update(clientKey).digest(), transcript);
  const isIn =
    bare.startsWith(`n=${username},`) && proof === clientKey.map((byte, at) => byte ^ signature[at]).toString('base64');
  return { isIn, reply: `v=${hmac(hmac(salted, 'Server Key'), transcript).toString('base64')}` };
}
