/** Works on `limit` items at a time, and gives the defined results in the items' order. A failure starts no more. */
export async function concurrently<Item, Result>(
  items: readonly Item[],
  limit: number,
  work: (item: Item) => Promise<Result | undefined> | Result,
): Promise<Result[]> {
  const results = new Array<Result | undefined>(items.length);
  let next = 0;
  const drain = async (): Promise<void> => {
    while (next < items.length) {
      const index = next++;
      results[index] = await work(items[index]);
    }
  };
  try {
    await Promise.all(Array.from({ length: Math.min(limit, items.length) }, drain));
  } finally {
    next = items.length;
  }
  return results.filter((result) => result !== undefined);
}
