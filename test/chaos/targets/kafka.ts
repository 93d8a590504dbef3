const END_TXN = 26;
const COUNTS = ['loaded', 'filtered', 'rejected'];

/** The counts of all streams, as each of a state topic's entries leaves them. */
function historyOf(entries) {
  const horizons = new Map();
  const history = [{ loaded: 0, filtered: 0, rejected: 0 }];
  for (const { key, value } of entries) {
    const { horizon } = JSON.parse(value) ?? {};
    if (!horizon) continue;
    const [sums, before] = [history.at(-1), horizons.get(String(key))];
    history.push(Object.fromEntries(COUNTS.map((name) => [name, sums[name] + horizon[name] - (before?.[name] ?? 0)])));
    horizons.set(String(key), horizon);
  }
  return history;
}

/** Kafka shows a transaction whole in each partition, but not in all at one moment. It has no backups. */
export async function kafka(stage) {
  const isCommit = (bytes) => bytes.length > 6 && bytes.readInt16BE(4) === END_TXN;
  const { server, servers } = await stage.reachKafka('target', isCommit);
  const rows = await stage.createTopic('rows', 1);
  const rejects = await stage.createTopic('rejects', 1);
  const state = await stage.createTopic('state', 1, { 'cleanup.policy': 'compact' });
  const readAll = async () => {
    const history = historyOf(await server.read(state));
    const texts = async (topic) => (await server.read(topic)).map(({ value }) => String(value));
    const held = { rows: (await texts(rows)).map((text) => JSON.parse(text)), rejects: await texts(rejects) };
    return { history, held: { ...held, counts: history.at(-1) } };
  };
  /** How many rows each reading found beyond the positions that it had read first. */
  let unexplained = [];
  return {
    script: `CREATE CONNECTION k TYPE = 'kafka' BOOTSTRAP_SERVERS = '${servers}' STATE_TOPIC = '${state}'
      REJECTS_TOPIC = '${rejects}' TRANSACTION_TIMEOUT_SECONDS = 2;`,
    table: `k."${rows}"`,
    // The messages of later commits are left out, and the next readings check that they ended where a commit does.
    async read() {
      const { history, held } = await readAll();
      const { counts } = held;
      if (held.rows.length < counts.loaded || held.rejects.length < counts.rejected)
        throw new Error("a commit's markers have not reached every topic");
      const torn = unexplained.find((seen) => seen < counts.loaded && !history.some(({ loaded }) => loaded === seen));
      unexplained = [...unexplained, held.rows.length].filter((seen) => seen > counts.loaded);
      return {
        rows: held.rows.slice(0, counts.loaded),
        rejects: held.rejects.slice(0, counts.rejected),
        counts,
        problem: torn && `${torn} messages, which no commit ended at`,
      };
    },
    readAtRest: async () => (await server.turns.take(readAll)).held,
  };
}
