const AT_ONCE = 10

/** Works through a list of any length, a few items at a time. */
export async function inBatches<Item>(
  items: AsyncIterable<Item> | Iterable<Item>,
  handle: (item: Item) => Promise<void>,
): Promise<void> {
  let batch: Promise<void>[] = []
  for await (const item of items) {
    if (batch.push(handle(item)) < AT_ONCE) continue
    await Promise.all(batch)
    batch = []
  }
  await Promise.all(batch)
}
