import { expect, test } from 'vitest';
import { countAfter, downOrCoveredUs, downUs, startAfter } from '../../packages/engine/start.ts';
import { dice, times } from '../support/random.js';

test('in a long chain of starts, downtime is what counting each microsecond gives', () => {
  const { int } = dice(1);
  const starts = [];
  for (let timeUs = 20; starts.length < 300; timeUs += int(0, 9)) {
    const downSinceUs = starts.length > 0 ? int(starts.at(-1).event.timeUs, timeUs) : -Infinity;
    starts.push(startAfter(starts.at(-1), { event: { timeUs }, isRestart: true, downSinceUs }));
  }
  const span = () => {
    const [fromUs, toUs] = [int(0, 1500), int(0, 1500)].sort((a, b) => a - b);
    return { fromUs, toUs };
  };
  for (let trial = 0; trial < 200; trial++) {
    const chain = starts.slice(0, int(1, starts.length));
    const [{ fromUs, toUs }, others] = [span(), times(int(0, 2), span)];
    const outages = chain.map(({ event, downSinceUs }) => ({ fromUs: downSinceUs, toUs: event.timeUs }));
    const count = (intervals) =>
      times(toUs - fromUs, (at) => fromUs + at).filter((us) =>
        intervals.some((one) => one.fromUs <= us && us < one.toUs),
      ).length;
    expect(downUs(chain.at(-1), fromUs, toUs)).toBe(count(outages));
    expect(downOrCoveredUs(chain.at(-1), others, fromUs, toUs)).toBe(count([...outages, ...others]));
    expect(countAfter(chain.at(-1), fromUs)).toBe(outages.filter((one) => one.toUs > fromUs).length);
  }
});
