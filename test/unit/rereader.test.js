import { expect, test } from 'vitest';
import { loadModel, sourcesFor } from '../../packages/built-in/index.ts';
import { Catalog } from '../../packages/model/index.ts';
import { Rereader } from '../../packages/processor/rereader.ts';

const catalog = new Catalog([loadModel('kos')]);

/** Reads one record after another of each partition in turn, and resolves to the partitions that a page was fetched for. */
async function fetchesFor(partitions, pageMegabytes) {
  const value = Buffer.alloc((pageMegabytes * 2 ** 20) / 2);
  const fetched = [];
  const fetch = async (partition, from) => {
    fetched.push(partition);
    return { records: [from, from + 1].map((offset) => ({ offset, headers: {}, value })), next: from + 2 };
  };
  const parts = { log: { name: 'log', fetch }, pipeline: { id: 'p', generation: 0 }, sourcesFor };
  const rereader = new Rereader(parts, (task) => task());
  for (const position of [0, 1]) for (const partition of partitions) await rereader.read(partition, position, catalog);
  return fetched;
}

test('the rest of a page is kept while the pages of all partitions fit 16 MB', async () => {
  expect(await fetchesFor([0, 1, 2], 5)).toEqual([0, 1, 2]);
});

test('pages beyond that are let go, and fetched again', async () => {
  expect(await fetchesFor([0, 1, 2], 6)).toEqual([0, 1, 2, 0, 1, 2]);
});

test('a single page is kept however long it is', async () => {
  expect(await fetchesFor([0], 20)).toEqual([0]);
});
