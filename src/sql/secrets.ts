import { type IToken, tokenMatcher } from 'chevrotain';
import type { Json } from '../core/json.ts';
import { endOf, Quoted, Text, tokenize, Word } from './tokens.ts';

const MASK = '****';
const SECRET_NAME =
  /secret|passw|passphrase|pwd|token|cred|(access|api|account|private|master|keystore|ssl).?key(?![._]location)|user.?info|jaas|auth|sas$/i;
/** After INTO, `token = 'x'` compares or sets a column. */
const NEVER_A_COLUMN = /secret_access_key|access_key_id|(session|security)_token/i;
/** After INTO, any other string is a constant of an expression, and a mask would change what is loaded. */
const TAKES_SETTINGS = /^(config|registry)$/i;
const VARIABLE = /(\$\{[A-Za-z_]\w*\})/;
const USER_IN_URL = /(:\/\/)(?:([^:/\s"]{0,512}):)?(\S{0,512})@/g;
const SECRET_IN_URL = /([?&][\w.-]{0,40}(?:secret|passw|token|key|sig|cred)[\w.-]{0,40}=)([^&#\s'"]*)/gi;
/** A login module's settings with nothing to hide. */
const HARMLESS_LOGIN = /^[\w.]+ \w+(?: +(?:username="[^"]*"|password="\$\{\w+\}"))+ *;$/;

/** `${NAME}` is no secret, and nor is the empty key of anonymous access. */
function hidden(value: string): string {
  return value
    .split(VARIABLE)
    .map((piece, index) => (index % 2 === 1 || piece === '' || piece === ':' ? piece : MASK))
    .join('');
}

function withoutUrlSecrets(value: string): string {
  return (
    value
      // An @ may also be in the path, after a host or a port.
      .replace(USER_IN_URL, (whole, scheme: string, user: string | undefined, secret: string) =>
        (user === undefined ? /[/"]/ : /^\d+\//).test(secret)
          ? whole
          : `${scheme}${user === undefined ? '' : `${user}:`}${hidden(secret)}@`,
      )
      .replace(SECRET_IN_URL, (_, name: string, secret: string) => name + hidden(secret))
  );
}

function maskedJson(value: Json, isSecret: boolean): Json {
  if (Array.isArray(value)) return value.map((item) => maskedJson(item, isSecret));
  if (typeof value === 'object' && value !== null) {
    const entries = Object.entries(value);
    return Object.fromEntries(
      entries.map(([key, item]) => [key, maskedJson(item ?? null, isSecret || SECRET_NAME.test(key))]),
    );
  }
  if (typeof value !== 'string') return isSecret ? MASK : value;
  return isSecret && !HARMLESS_LOGIN.test(value) ? hidden(value) : withoutUrlSecrets(value);
}

/** Works on the text as written, whose escapes depend on the dialect. What is not plainly JSON is hidden whole. */
function maskedSettings(written: string, isSecret: boolean): string {
  try {
    const settings = JSON.parse(written) as Json;
    const masked = JSON.stringify(maskedJson(settings, isSecret));
    return masked === JSON.stringify(settings) ? written : masked;
  } catch {
    return hidden(written);
  }
}

/** `name` is the word that the string is given for. */
function maskedString({ image }: IToken, name: string): string {
  const [opening, quote] = /^[^'"$]*(\$\w*\$|['"])/.exec(image) as RegExpExecArray;
  const written = image.slice(opening.length, -quote.length);
  const masked = /^((\w+_)?config|credentials)$/i.test(name)
    ? maskedSettings(written, /^credentials$/i.test(name))
    : SECRET_NAME.test(name)
      ? hidden(written)
      : withoutUrlSecrets(written);
  return opening + masked + quote;
}

/** A statement of any dialect without its keys, passwords and tokens, and without its comments, which may hold old ones. */
export function maskSecrets(text: string): string {
  const tokens = tokenize(text);
  let isPastInto = false;
  const pieces = tokens.map((token, index) => {
    const gap = index === 0 ? '' : text.slice(endOf(tokens[index - 1]), token.startOffset);
    const space = gap.trim() === '' ? gap : (/\n[ \t]*$/.exec(gap)?.[0] ?? ' ');
    isPastInto ||= token.image.toUpperCase() === 'INTO';
    const isAssigned = /^(=|=>)$/.test(tokens[index - 1]?.image ?? '');
    const before = tokens[index - (isAssigned ? 2 : 1)] as IToken | undefined;
    const word = before && tokenMatcher(before, Word) ? before.image : '';
    const isString = tokenMatcher(token, Text) || (token.tokenType === Quoted && !isPastInto);
    const isOption = isAssigned ? NEVER_A_COLUMN.test(word) : SECRET_NAME.test(word) || TAKES_SETTINGS.test(word);
    const mayBeSecret = isString && (isPastInto ? isOption : word.toUpperCase() !== 'INLINE');
    return space + (mayBeSecret ? maskedString(token, word) : token.image);
  });
  return pieces.join('');
}
