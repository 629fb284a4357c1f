import { expect, test } from 'vitest';
import { router } from '../../dist/packages/log/index.js';
import { single } from './single.js';

const HOME = router(2)('tenant');

/** An action stands on its home, and its cause on `partition`. */
async function withCauseAt(partition) {
  const pipeline = await single(2);
  pipeline.publish(partition, 'subnet.created', 0);
  pipeline.publish(HOME, 'subnet.validated', 1);
  return pipeline;
}

test('with nothing to forward, events settle without waiting for a checkpoint', async () => {
  const pipeline = await withCauseAt(HOME);
  await pipeline.wait(10);
  expect(pipeline.unsettled()).toBe(0);
  await pipeline.processor.commit();
  expect(pipeline.rows()).toMatchObject([{ status: 'complete' }]);
});

test('nothing settles while the forwarding of a cause fails', async () => {
  const pipeline = await withCauseAt(1 - HOME);
  const { processor, log } = pipeline;
  const { append } = log;
  log.append = (records) =>
    records[0].headers['precursor-kind'] === 'parcel' ? Promise.reject(new Error('away')) : append(records);
  for (let attempt = 0; attempt < 3; attempt++) await expect(pipeline.wait(10)).rejects.toThrow('away');
  await expect(processor.commit()).rejects.toThrow('away');
  expect(pipeline.unsettled()).toBe(1);

  log.append = append;
  await pipeline.wait(10);
  await processor.commit();
  expect(pipeline.rows()).toMatchObject([{ status: 'complete' }]);
});

test('an action waits for a start that takes two hops, while the partition between them is not read', async () => {
  const homeOf = router(3);
  const source = ['a', 'b', 'c', 'd', 'e'].find((one) => homeOf(one) !== homeOf('tenant'));
  const [home, between] = [homeOf('tenant'), homeOf(source)];
  const away = 3 - home - between;
  const pipeline = await single(3);
  pipeline.publish(home, 'subnet.created', 0);
  pipeline.publish(away, 'process.started', 1, { source });
  pipeline.publish(home, 'subnet.validated', 2, { source });
  await pipeline.wait(10, (number) => number !== away);
  await pipeline.wait(10, (number) => number !== between);
  await pipeline.processor.commit();
  expect(pipeline.rows()).toEqual([]);

  await pipeline.wait(10);
  await pipeline.processor.commit();
  expect(pipeline.rows()).toMatchObject([{ last_process_start: { source } }]);
});

test('from the tick that settles an action until its row is stored, the partition lags', async () => {
  const pipeline = await withCauseAt(HOME);
  const { processor } = pipeline;
  const lag = () => processor.status.reduce((sum, status) => sum + status.lag, 0);
  do {
    await pipeline.wait(1);
    await processor.commit();
    await processor.read(HOME, pipeline.fetch(HOME));
  } while (pipeline.unsettled() > 0);
  expect([lag(), pipeline.rows()]).toEqual([1, []]);
  await processor.commit();
  expect([lag(), pipeline.rows()]).toMatchObject([0, [{ status: 'complete' }]]);
});
