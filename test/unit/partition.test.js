import { expect, test } from 'vitest';
import { loadModel } from '../../packages/built-in/index.ts';
import { parseEvent } from '../../packages/events/index.ts';
import { Partition } from '../../packages/partition/index.ts';
import { cloudEvent } from '../support/precursor.js';

const KOS = loadModel('kos');

test.each([
  [[null]],
  [[{ name: 'x' }]],
  [[KOS, KOS]],
  [[{ ...KOS, types: [{ name: 'a', kind: 'action', endedBy: [] }] }]],
])('models that cannot be used are a reject, and the partition goes on under the old ones: %#', async (models) => {
  const pipeline = { id: 'p', generation: 1, log: 'log', homes: 1, models: [KOS] };
  const partition = await Partition.load({ pipeline, history: { checkpoint: async () => undefined } }, 0, 0);
  const event = parseEvent(JSON.stringify(cloudEvent('1', 'subnet.created', Date.now(), { subnet: 'a' })));
  const inputs = [
    { kind: 'models', models },
    { kind: 'event', event, origin: '' },
  ];
  await partition.read(
    inputs.map((input, index) => ({ position: partition.position + index, inputs: [input] })),
    '',
  );
  const { rejects, journal } = partition.drain();
  expect(rejects).toMatchObject([{ message: expect.stringContaining('these models cannot be used') }]);
  expect(journal.map(({ input }) => input.kind)).toEqual(['event']);
});
