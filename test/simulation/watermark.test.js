import { expect, test } from 'vitest';
import { loadModel, sourcesFor } from '../../dist/packages/built-in/index.js';
import { router } from '../../dist/packages/log/index.js';
import { limitsFor } from '../../dist/packages/partition/index.js';
import { Processor } from '../../dist/packages/processor/index.js';
import { START_US } from '../support/random.js';
import { MemoryLog, MemoryStore } from './parts.js';

const HOME = router(2)('tenant');

const withCauseAt = (partition) =>
  pipeline(2, [
    [partition, 'subnet.created'],
    [HOME, 'subnet.validated'],
  ]);

/** One processor has all partitions. Each of `records` is a partition, a type and the event's other attributes. */
async function pipeline(homes, records) {
  const [log, store] = [new MemoryLog(homes), new MemoryStore()];
  records.forEach(([partition, type, more], index) => {
    const event = { specversion: '1.0', id: type, source: 's', type, time: START_US + 1000 * index };
    log.add(partition, {}, JSON.stringify({ ...event, partitionkey: 'tenant', data: { subnet: 'a' }, ...more }));
  });

  let nowUs = START_US;
  const direct = async (run) => run((items) => items);
  const parts = { log: log.through(direct), store: store.through(direct), settleUs: 1e6, horizonUs: 3600e6 };
  const processor = new Processor(
    {
      ...parts,
      sourcesFor,
      pipeline: { id: 'p', generation: 0, log: log.name, homes, models: [loadModel('kos')] },
      limits: limitsFor(homes),
      cacheBytes: 0,
      nowUs: () => nowUs,
    },
    (task) => task(),
  );
  const all = [...log.partitions.keys()];
  processor.keepOnly(all);
  await processor.load();
  return {
    processor,
    log: parts.log,
    unsettled: () => processor.status.reduce((sum, { unsettled }) => sum + unsettled, 0),
    statuses: () => Array.from(store.actions.values(), ({ row }) => row.status),
    rows: () => Array.from(store.actions.values(), ({ row }) => row),
    /** `isRead` says which partitions are read meanwhile. */
    async waitTenSeconds(isRead = () => true) {
      for (let round = 0; round < 10; round++, nowUs += 1e6) {
        for (const number of all.filter(isRead)) await processor.read(number, log.fetch(number, 0, Infinity));
        await processor.tick();
      }
    },
  };
}

test('with nothing to forward, events settle without waiting for a checkpoint', async () => {
  const { waitTenSeconds, unsettled, statuses, processor } = await withCauseAt(HOME);
  await waitTenSeconds();
  expect(unsettled()).toBe(0);
  await processor.commit();
  expect(statuses()).toEqual(['complete']);
});

test('nothing settles while the forwarding of a cause fails', async () => {
  const { waitTenSeconds, unsettled, statuses, processor, log } = await withCauseAt(1 - HOME);
  const { append } = log;
  log.append = (records) =>
    records[0].headers['precursor-kind'] === 'forward' ? Promise.reject(new Error('away')) : append(records);
  for (let attempt = 0; attempt < 3; attempt++) await expect(waitTenSeconds()).rejects.toThrow('away');
  await expect(processor.commit()).rejects.toThrow('away');
  expect(unsettled()).toBe(1);

  log.append = append;
  await waitTenSeconds();
  await processor.commit();
  expect(statuses()).toEqual(['complete']);
});

test('an action waits for a start that takes two hops, while the partition between them is not read', async () => {
  const homeOf = router(3);
  const source = ['a', 'b', 'c', 'd', 'e'].find((one) => homeOf(one) !== homeOf('tenant'));
  const [home, between] = [homeOf('tenant'), homeOf(source)];
  const away = 3 - home - between;
  const { waitTenSeconds, rows, processor } = await pipeline(3, [
    [home, 'subnet.created'],
    [away, 'process.started', { source, data: {} }],
    [home, 'subnet.validated', { source }],
  ]);
  await waitTenSeconds((number) => number !== away);
  await waitTenSeconds((number) => number !== between);
  await processor.commit();
  expect(rows()).toEqual([]);

  await waitTenSeconds();
  await processor.commit();
  expect(rows().map((row) => row.last_process_start?.source)).toEqual([source]);
});
