import { expect, test } from 'vitest';
import { RecentEvents } from '../../packages/partition/recent-events.ts';
import { START_US, dice, times } from '../support/random.js';

const event = (id, atUs, attributes) => ({ source: 's', id: String(id), timeUs: START_US + atUs, attributes });

test('no copy passes for new, however long ago its original came', () => {
  const { int, chance, pick } = dice(1);
  const [recent, shown] = [new RecentEvents(START_US, 16), []];
  for (let at = 1; at < 5000; at++) {
    const one = event(at, 1e6 * (chance(0.05) ? int(1, 6000) : at));
    recent.show(one);
    shown.push(one);
    const original = chance(0.5) ? one : pick(shown.slice(-pick([5, 50, 5000])));
    const seenAgain = {
      ...original,
      timeUs: original.timeUs + int(-1e7, 1e7),
      attributes: { observedsince: String(START_US) },
    };
    const renamed = { ...original, id: `new-${at}`, attributes: { formerids: original.id } };
    expect(recent.show(pick([original, seenAgain, renamed]))).toBe(true);
  }
});

test('new events that are nearly in order need no search, whatever a few clocks say', () => {
  const { int } = dice(2);
  const recent = new RecentEvents(START_US, 1000);
  const events = times(20_000, (at) => event(at, at % 1000 === 0 ? 1e15 : 200 + at + int(-100, 100)));
  expect(events.filter((one) => recent.show(one))).toEqual([]);
});
