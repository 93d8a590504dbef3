import { BIGINT, BOOLEAN, INTEGER, TEXT } from '../../core/column-type.ts';
import { PenstockError } from '../../core/errors.ts';
import { quoteText } from '../../core/sql-text.ts';
import { below, type Rewrite, type Rewrites, textArgument, typed } from './rewrite.ts';

function padded(name: string): Rewrite {
  return {
    ...typed([TEXT, INTEGER], 2, TEXT, (text, length) => ({ value: `${name}(${text}, ${length}, ' ')` })),
    isOverload: true,
  };
}

const locate = typed([TEXT, TEXT, INTEGER], 2, BIGINT, (sought, text, start?: string) => {
  if (!start) return { value: `strpos(${text}, ${sought})` };
  const found = `strpos(substr(${text}, ${start}), ${sought})`;
  return {
    value: `CASE WHEN ${found} = 0 THEN 0 ELSE ${found} + ${start} - 1 END`,
    fault: below(start, 1, 'the start of LOCATE'),
  };
});

/** REGEXP_SUBSTR(text, pattern, start, occurrence, flags, group) */
const regexpSubstr: Rewrite = {
  arity: [2, 6],
  lower(scope, args, ...rest) {
    const flags = args[4] ? textArgument(args[4], 'The flags of REGEXP_SUBSTR') : '';
    if (/[^ci]/.test(flags)) throw new PenstockError("The flags of REGEXP_SUBSTR are 'c' and 'i'.");
    const parameters = [TEXT, TEXT, INTEGER, INTEGER, TEXT, INTEGER];
    return typed(parameters, 2, TEXT, (text, pattern, start = '1', nth = '1', _ = '', group = '0') => ({
      value: `regexp_extract_all(substr(${text}, ${start}), ${pattern}, ${group}, ${quoteText(flags)})[${nth}]`,
      fault: args[2] && below(`least(${start}, ${nth})`, 1, 'a position in REGEXP_SUBSTR'),
    })).lower(scope, args, ...rest);
  },
};

export const texts: Rewrites = {
  btrim: typed([TEXT, TEXT], 1, TEXT, (...args) => ({ value: `trim(${args.join(', ')})` })),
  startswith: typed([TEXT, TEXT], 2, BOOLEAN, (text, start) => ({ value: `starts_with(${text}, ${start})` })),
  endswith: typed([TEXT, TEXT], 2, BOOLEAN, (text, end) => ({ value: `ends_with(${text}, ${end})` })),
  lpad: padded('lpad'),
  rpad: padded('rpad'),
  locate,
  regexp_substr: regexpSubstr,
};
