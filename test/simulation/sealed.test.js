// Events from before the sealed time, in cases that few seeds come upon.
import { expect, test } from 'vitest';
import { router } from '../../dist/packages/log/index.js';
import { START_US } from '../support/random.js';
import { single } from './single.js';

test('a checkpoint is the same whether late events were read together or one by one', async () => {
  const checkpointAfter = async (batchesOf) => {
    const pipeline = await single(1, { horizonUs: 2e6 });
    // It is sealed with no cause, so for a clock skew after it events are late, though they stay in memory.
    pipeline.publish(0, 'subnet.validated', 10);
    await pipeline.wait(10);
    pipeline.publish(0, 'subnet.created', 5, { data: { subnet: 'b' } });
    pipeline.publish(0, 'subnet.created', 20);
    for (const batch of batchesOf(pipeline.fetch(0))) await pipeline.processor.read(0, batch);
    await pipeline.processor.commit();
    return JSON.parse(pipeline.store.latest.get(0).progress);
  };
  const together = await checkpointAfter((records) => [records]);
  expect(together).toMatchObject({ sealedUs: START_US + 10_000, late: expect.any(Object) });
  expect(together).toEqual(await checkpointAfter((records) => records.map((record) => [record])));
});

test('a start that its home takes, and that has expired on another partition, is a reject there', async () => {
  const homeOf = router(2);
  const home = homeOf('tenant');
  const source = ['a', 'b', 'c', 'd', 'e'].find((one) => homeOf(one) !== home);
  const pipeline = await single(2, { horizonUs: 2e6 });
  for (const atMs of [1000, 11_000, 21_000]) {
    pipeline.publish(home, 'subnet.created', atMs);
    await pipeline.wait(10);
  }
  pipeline.processor.expire(home, START_US + 25e6);
  await pipeline.wait(5);
  pipeline.publish(1 - home, 'process.started', 0, { source });
  await pipeline.wait(10);
  await pipeline.processor.commit();
  expect([...pipeline.store.rejects.values()]).toMatchObject([
    { partition: home, reason: 'expired', raw: expect.stringContaining('process.started') },
  ]);
});

test.each([2, 3, 4, 5, 6, 7])(
  'a replay of one shard that the global events join sees every start, in windows of %i',
  async (window) => {
    const pipeline = await single(1, { horizonUs: 2e6, limits: { settled: 100, held: 100, burst: 100, window } });
    const rounds = [1, 2, 3, 4, 5, 6];
    for (const round of rounds) {
      const data = { subnet: `s${round}` };
      pipeline.publish(0, 'subnet.created', 10_000 * round, { data });
      pipeline.publish(0, 'subnet.validated', 10_000 * round + 1, { data });
      if (round < 4) pipeline.publish(0, 'process.started', 10_000 * round + 2);
      await pipeline.wait(10);
    }
    pipeline.publish(0, 'subnet.created', 10_000 - 1, { data: { subnet: 'late' } });
    pipeline.publish(0, 'process.started', 40_000 - 1, { source: 'another' });
    await pipeline.wait(30);
    await pipeline.processor.commit();
    expect(pipeline.unsettled()).toBe(0);
    expect(pipeline.rows().map((row) => row.last_process_start?.id)).toEqual(
      rounds.map((round) => (round > 1 ? `process.started@${10_000 * Math.min(3, round - 1) + 2}` : undefined)),
    );
  },
);
