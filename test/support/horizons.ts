// A pipeline's record and a stream's horizon, for tests that commit to a destination with no engine.
export const RECORD = { id: 'id', fingerprint: 'source', epoch: 1, tables: {} };
export const horizonAt = (position) => ({
  loaded: position,
  filtered: 0,
  rejected: 0,
  epoch: 1,
  name: 'name',
  place: { position, line: 1 },
});
