import { expect, test } from 'vitest';
import { loadModel, sourcesFor } from '../../dist/packages/built-in/index.js';
import { router } from '../../dist/packages/log/index.js';
import { limitsFor } from '../../dist/packages/partition/index.js';
import { Processor } from '../../dist/packages/processor/index.js';
import { START_US } from '../support/random.js';
import { MemoryLog, MemoryStore } from './parts.js';

const HOME = router(2)('tenant');

/** One processor has both partitions. An action stands on its home, and its cause on `causeAt`. */
async function pipeline(causeAt) {
  const [log, store] = [new MemoryLog(2), new MemoryStore()];
  const publish = (partition, type, time) => {
    const event = { specversion: '1.0', id: type, source: 's', type, time, partitionkey: 'tenant' };
    log.add(partition, {}, JSON.stringify({ ...event, data: { subnet: 'a' } }));
  };
  publish(causeAt, 'subnet.created', START_US);
  publish(HOME, 'subnet.validated', START_US + 1000);

  let nowUs = START_US;
  const direct = async (run) => run((items) => items);
  const parts = { log: log.through(direct), store: store.through(direct), settleUs: 1e6, horizonUs: 3600e6 };
  const processor = new Processor(
    {
      ...parts,
      sourcesFor,
      pipeline: { id: 'p', generation: 0, log: log.name, homes: 2, models: [loadModel('kos')] },
      limits: limitsFor(2),
      nowUs: () => nowUs,
    },
    (task) => task(),
  );
  processor.keepOnly([0, 1]);
  await processor.load();
  return {
    processor,
    log: parts.log,
    unsettled: () => processor.status.reduce((sum, { unsettled }) => sum + unsettled, 0),
    statuses: () => Array.from(store.actions.values(), ({ row }) => row.status),
    async waitTenSeconds() {
      for (let round = 0; round < 10; round++, nowUs += 1e6) {
        for (const number of [0, 1]) await processor.read(number, log.fetch(number, 0, Infinity));
        await processor.tick();
      }
    },
  };
}

test('with nothing to forward, events settle without waiting for a checkpoint', async () => {
  const { waitTenSeconds, unsettled, statuses, processor } = await pipeline(HOME);
  await waitTenSeconds();
  expect(unsettled()).toBe(0);
  await processor.commit();
  expect(statuses()).toEqual(['complete']);
});

test('nothing settles while a cause has yet to be forwarded, or its forwarding has failed', async () => {
  const { waitTenSeconds, unsettled, statuses, processor, log } = await pipeline(1 - HOME);
  await waitTenSeconds();
  expect(unsettled()).toBe(1);

  const { append } = log;
  log.append = () => Promise.reject(new Error('away'));
  await expect(processor.commit()).rejects.toThrow('away');
  log.append = append;
  await waitTenSeconds();
  expect(unsettled()).toBe(1);

  await processor.commit();
  await waitTenSeconds();
  await processor.commit();
  expect(statuses()).toEqual(['complete']);
});
