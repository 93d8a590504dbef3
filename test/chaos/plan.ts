const LONGEST_EPISODE = 10;

const pair = (source, target, isCluster = false) => ({
  name: `${isCluster ? 'cluster:' : ''}${source}-${target}`,
  source,
  target,
  isCluster,
});

export const PAIRS = [
  ...['directory', 's3', 'kafka'].flatMap((source) =>
    ['warehouse', 'postgres', 'delta', 'kafka'].map((target) => pair(source, target)),
  ),
  pair('kafka', 'delta-s3'),
  ...['kafka', 's3'].flatMap((source) => ['postgres', 'delta'].map((target) => pair(source, target, true))),
];

/** Shares the faults out evenly, among episodes that take the pairs in turn. */
export function planOf(faults, pairs) {
  const rounds = Math.ceil(faults / pairs.length / LONGEST_EPISODE);
  const count = Math.min(faults, rounds * pairs.length);
  return Array.from({ length: count }, (_, number) => ({
    number,
    pair: pairs[number % pairs.length],
    // A real broker's restart holds up every episode that uses it, so only one round in three has those.
    isThorough: Math.floor(number / pairs.length) % 3 === 0,
    faults: Math.ceil((faults - number) / count),
  }));
}
