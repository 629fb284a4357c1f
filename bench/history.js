// Memory and restart time after a history, and after ten times as much, with the same live objects.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatEvent } from '../dist/packages/events/index.js';
import { simulate } from '../dist/packages/simulator/index.js';
import { scratchFolder } from '../test/support/processes.js';
import { median, medians, report, secondsOf, serve, total } from './measure.js';

/** A short horizon stands in for months. Events are sent at a steady rate, so a horizon always holds as many. */
const FLAGS = ['--model', 'kos', '--settle', '200ms', '--horizon', '1s'];
const [RATE, EVENTS, TAIL] = [8000, 50_000, 20_000];

async function storeWith(count, networks) {
  const data = scratchFolder();
  const server = await serve('--data', data, ...FLAGS);
  await server.until((metrics) => metrics.includes('precursor_lag_records{'));
  const events = simulate({ durationUs: Infinity, rate: 20, networks, deletions: 1, restartEveryUs: 600e6 });
  const send = (size, pauseMs) => {
    const body = Array.from({ length: size }, () => formatEvent(events.next().value)).join('\n');
    return Promise.all([fetch(`${server.url}/v1/events`, { method: 'POST', body }), sleep(pauseMs)]);
  };
  for (let sent = 0; sent < count - TAIL; sent += RATE / 4) await send(RATE / 4, 250);
  // A slow tail, so that both stores end at the same point in the round of retiring. It outlasts the
  // 30 s for which ClickHouse keeps replaced parts, which it would load at the restart.
  const held = [];
  for (let round = 0; round < TAIL / 500; round++) {
    await send(500, 1000);
    held.push(total(await server.get('/metrics'), 'precursor_held_events'));
  }
  const metrics = await server.until(
    (text) =>
      total(text, 'precursor_events_total') === count &&
      total(text, 'precursor_unsettled_events') + total(text, 'precursor_lag_records') === 0,
  );
  assert.equal(total(metrics.replace(/^.*status="(complete|repeat)".*$/gm, ''), 'precursor_actions_total'), 0);
  await server.stop();
  return { data, held: median(held) };
}

async function restart({ data }) {
  const server = await serve('--data', data, ...FLAGS);
  // A partition has this gauge once it is loaded.
  const seconds = await secondsOf(() => server.until((metrics) => metrics.includes('precursor_lag_records{'), 30));
  const megabytes = server.megabytes('VmRSS');
  await server.stop();
  return { seconds, megabytes };
}

export async function run() {
  for (const networks of [100, 1]) {
    const [short, long] = [await storeWith(EVENTS, networks), await storeWith(10 * EVENTS, networks)];
    const history = `ten times the history in ${networks} scope(s)`;
    report(`${history}, held in the tail`, long.held, short.held, 'events', 'at most 1.2×');
    for (const [figure, what, unit] of [
      ['megabytes', 'resident after a restart', 'MB'],
      ['seconds', 'restart', 's'],
    ]) {
      const of = (store) => async () => (await restart(store))[figure];
      const values = await medians({ short: of(short), long: of(long) });
      report(`${history}, ${what}`, values.long, values.short, unit, 'at most 1.2×');
    }
  }
}
