const FIELDS = { csv: ['$1', '$2', '$3', '$4'], json: ['$stream', '$n', '$amount', '$note'] };

/** Where the target has a check of its own, half of the bad records get past the engine, for the target to refuse. */
export function scriptOf(source, target) {
  const [stream, n, amount, note] = FIELDS[source.format];
  const value = target.refusesNegatives
    ? `CASE WHEN ${amount} LIKE 'bad%' AND (INT(${stream}) + INT(${n})) % 2 = 0 THEN -1 ELSE INT(${amount}) END`
    : `INT(${amount})`;
  return `${target.script}
    CREATE CONTINUOUS PIPELINE p SOURCE ${source.text} EXTRACT FORMAT ${source.format}
    INTO ${target.table} SELECT INT(${stream}) AS stream, INT(${n}) AS n, ${value} AS amount, ${note} AS note
    WHERE INT(${n}) % 10 <> 7;
    START PIPELINE p;`;
}
