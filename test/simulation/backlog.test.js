import { expect, test } from 'vitest';
import { loadModel } from '../../dist/packages/built-in/index.js';
import { encodeInput, router } from '../../dist/packages/log/index.js';
import { BacklogWatermark } from '../../dist/packages/partition/index.js';
import { START_US, times } from '../support/random.js';
import { single } from './single.js';

const homeOf = router(3);
const HOME = homeOf('tenant');
const SOURCE = ['a', 'b', 'c', 'd', 'e'].find((one) => homeOf(one) !== HOME);
const [BETWEEN, AWAY] = [homeOf(SOURCE), 3 - HOME - homeOf(SOURCE)];
const SUBNETS = 200;
/** One subnet a second, which ended an hour ago. */
const msOf = (subnet) => 1000 * (subnet - SUBNETS - 3600);

const created = (subnet) => ['subnet.created', msOf(subnet), { data: { subnet } }];
const validated = (subnet) => ['subnet.validated', msOf(subnet) + 5, { data: { subnet }, source: SOURCE }];
const lag = ({ processor }) => processor.status.reduce((sum, status) => sum + status.lag, 0);

/** A pipeline that had had a tick, and with it small limits, before the backlog came. */
async function start() {
  const limits = { settled: 20, held: 40, burst: 10, window: 10 };
  const pipeline = await single(3, { limits });
  const tick = { settleBefore: 0, timeUs: 0, horizonUs: 1, limits };
  await pipeline.log.append(times(3, (partition) => encodeInput('p', partition, { kind: 'tick', tick })));
  return pipeline;
}

/** Events of a scope whose home is `partition`, so that it has a backlog of its own. */
function crowd(pipeline, partition, subnet, count) {
  const partitionkey = times(20, (at) => `other-${at}`).find((scope) => homeOf(scope) === partition);
  times(count, (at) => pipeline.publish(partition, 'subnet.deleted', msOf(subnet) + 10 + at, { partitionkey }));
}

/** Resolves to how many records were left each time that rows were written. */
async function drain(pipeline, isRead) {
  const lags = [];
  for (let round = 0; round < 5 || lag(pipeline) + pipeline.unsettled() > 0; round++) {
    expect(round).toBeLessThan(5000);
    const before = pipeline.rows().length;
    await pipeline.wait(1, (number) => isRead?.(number, round) ?? true);
    await pipeline.processor.commit();
    if (pipeline.rows().length > before) lags.push(lag(pipeline));
  }
  return lags;
}

function expectRightAtOnce(pipeline) {
  expect(pipeline.rows().map(({ status, latency_us }) => [status, latency_us])).toEqual(
    times(SUBNETS, () => ['complete', 5000]),
  );
}

function expectThroughout(lags) {
  const fifths = new Set(lags.map((left) => Math.floor((5 * left) / (2 * SUBNETS))));
  expect([...fifths]).toEqual([4, 3, 2, 1, 0]);
}

test.each([
  ['on its home', HOME],
  ['on another partition', AWAY],
])('rows appear all through a backlog %s', async (_, partition) => {
  const pipeline = await start();
  times(SUBNETS, (at) => [created(at), validated(at)].forEach((event) => pipeline.publish(partition, ...event)));
  const lags = await drain(pipeline);
  expectRightAtOnce(pipeline);
  expectThroughout(lags);
});

test('what a quiet partition forwards at once, from all through the outage, holds up no earlier row', async () => {
  const pipeline = await start();
  times(SUBNETS, (at) => {
    pipeline.publish(HOME, ...created(at));
    pipeline.publish(at % 40 === 39 ? AWAY : HOME, ...validated(at));
  });
  const lags = await drain(pipeline);
  expectRightAtOnce(pipeline);
  expectThroughout(lags);
});

test('a wrong model that came and went rejects only what was published under it, and nothing of a backlog', async () => {
  const pipeline = await start();
  const announce = (name) =>
    pipeline.log.append([encodeInput('p', HOME, { kind: 'models', models: [loadModel(name)] })]);
  times(SUBNETS, (at) => [created(at), validated(at)].forEach((event) => pipeline.publish(HOME, ...event)));
  await announce('kubernetes');
  await pipeline.wait(10);
  pipeline.publish(HOME, ...created(SUBNETS));
  await announce('kos');
  await drain(pipeline);
  expect([...pipeline.store.rejects.values()].map(({ raw }) => JSON.parse(raw).data)).toEqual([{ subnet: SUBNETS }]);
  expectRightAtOnce(pipeline);
});

test('a partition with a backlog takes a forward of a type that new models have brought', async () => {
  const pipeline = await start();
  const announce = (...names) =>
    pipeline.log.append(
      times(3, (to) => encodeInput('p', to, { kind: 'models', models: names.map((name) => loadModel(name)) })),
    );
  await announce('kubernetes');
  const source = ['a', 'b', 'c', 'd', 'e'].find((one) => homeOf(one) === HOME);
  times(SUBNETS, (at) => pipeline.publish(HOME, 'process.alive', msOf(at), { source }));
  await announce('kubernetes', 'kos');
  for (const event of [created(SUBNETS), validated(SUBNETS)]) pipeline.publish(AWAY, ...event);
  await drain(pipeline);
  expect([...pipeline.store.rejects.values()]).toEqual([]);
  expect(pipeline.rows()).toMatchObject([{ status: 'complete', latency_us: 5000 }]);
});

test('a backlog in a checkpoint of an earlier generation holds nothing up', () => {
  const watermark = new BacklogWatermark(0, 100);
  const current = { position: 100, backlog: null };
  const gone = { position: 9, backlog: { from: 1, to: 9, takenUs: 1, stepUs: 0 } };
  watermark.advance({ reaches: new Map([current, gone].entries()), ends: new Map([[0, 100]]), fromUs: 1000 });
  expect(watermark.tickFor(current)).toBeUndefined();
});

test('an action waits for its cause, which stands in a longer backlog that is seldom read', async () => {
  const pipeline = await start();
  times(SUBNETS, (at) => {
    pipeline.publish(HOME, ...validated(at));
    pipeline.publish(AWAY, ...created(at));
    crowd(pipeline, AWAY, at, 3);
  });
  const lags = await drain(pipeline, (number, round) => number === HOME || round % 4 === 0);
  expectRightAtOnce(pipeline);
  expect(lags[0]).toBeGreaterThan(3 * SUBNETS);
});

test('an action that a short partition forwards at once waits for its cause in the backlog', async () => {
  const pipeline = await start();
  // Its clock is behind, so by its own time it belongs in the first window.
  pipeline.publish(AWAY, 'subnet.validated', msOf(SUBNETS), { data: { subnet: 'x' }, time: START_US + 1000 * msOf(1) });
  times(SUBNETS - 1, (at) => [created(at), validated(at)].forEach((event) => pipeline.publish(HOME, ...event)));
  const time = START_US + 1000 * (msOf(1) - 5);
  pipeline.publish(HOME, 'subnet.created', msOf(SUBNETS), { data: { subnet: 'x' }, time });
  await drain(pipeline);
  expectRightAtOnce(pipeline);
});

test('an action waits for a start that takes two hops through a partition that is seldom read', async () => {
  const pipeline = await start();
  times(SUBNETS, (at) => {
    if (at % 10 === 0) pipeline.publish(AWAY, 'process.started', msOf(at) - 1, { source: SOURCE });
    crowd(pipeline, AWAY, at, 1);
    for (const event of [created(at), validated(at)]) pipeline.publish(HOME, ...event);
  });
  await drain(pipeline, (number, round) => number !== BETWEEN || round % 25 === 24);
  expectRightAtOnce(pipeline);
  expect(pipeline.rows().map((row) => row.last_process_start.id)).toEqual(
    times(SUBNETS, (at) => `process.started@${msOf(at - (at % 10)) - 1}`),
  );
});

test('what has been taken up counts only once the forwards that it made have been read at their homes', () => {
  const watermark = new BacklogWatermark(0, 0);
  const look = (takenUs, homeAt, homeEnd) => {
    const reach = { position: 9, backlog: { from: 1, to: 9, takenUs, stepUs: 0 } };
    const reaches = new Map([reach, { position: homeAt, backlog: null }].entries());
    watermark.advance({ reaches, ends: new Map([9, homeEnd].entries()), fromUs: 1000 });
    return watermark.tickFor(reach).timeUs;
  };
  expect([look(10, 0, 0), look(20, 0, 5), look(30, 4, 8), look(30, 5, 8), look(30, 8, 8)]).toEqual([0, 0, 0, 20, 30]);
});

test('a backlog that was published newest first has no row until it has all been taken up', async () => {
  const pipeline = await start();
  const events = times(SUBNETS, (at) => [created(at), validated(at)]).flat();
  for (const [at, [type, atMs, more]] of events.toReversed().entries())
    pipeline.publish(HOME, type, msOf(at), { ...more, time: START_US + 1000 * atMs });
  const lags = await drain(pipeline);
  expectRightAtOnce(pipeline);
  expect(lags[0]).toBeLessThan(3);
});

test('rows of a backlog are not written again if an old tick follows it, and then a burst of late events', async () => {
  const pipeline = await start();
  const { processor, log } = pipeline;
  times(SUBNETS, (at) => [created(at), validated(at)].forEach((event) => pipeline.publish(HOME, ...event)));
  do {
    await pipeline.wait(1, (number) => number !== HOME);
    await processor.read(HOME, pipeline.fetch(HOME));
    await processor.commit();
  } while (processor.offsets.get(HOME) <= 2 * SUBNETS);
  expect(pipeline.rows().length).toBeGreaterThan(0);

  // A processor that was paused all through the backlog would send this.
  const limits = { settled: 20, held: 400, burst: 10, window: 10 };
  const tick = { settleBefore: 0, timeUs: START_US, horizonUs: 3600e6, limits };
  await log.append([encodeInput('p', HOME, { kind: 'tick', tick })]);
  times(30, (at) => pipeline.publish(HOME, 'subnet.deleted', msOf(0) + at, { data: { subnet: 'other' } }));
  await drain(pipeline);
  expectRightAtOnce(pipeline);
});

test('skipped records count as lag, are not acknowledged, and stop the processor if they expire', async () => {
  const pipeline = await start();
  const { processor, log } = pipeline;
  times(100, (at) => pipeline.publish(HOME, ...created(at)));
  await processor.read(HOME, pipeline.fetch(HOME));
  await processor.commit();
  expect([processor.offsets.get(HOME), lag(pipeline)]).toEqual([12, 89]);

  const bounds = await log.bounds();
  log.bounds = async () => bounds.set(HOME, { start: 50, end: 101 });
  await expect(processor.tick()).rejects.toThrow(`partition ${HOME} lost offsets 12 to 49 before they were read`);
});
