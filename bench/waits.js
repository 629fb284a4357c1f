// A controller that is down: very many subjects wait while other work goes on, and then it restarts again and again.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { scratchFolder } from '../test/support/processes.js';
import { times } from '../test/support/random.js';
import { median, report, secondsOf, serve, total } from './measure.js';

const [WAITS, TRIALS, EVENTS_PER_REQUEST] = [100_000, 40, 5000];
const [WAITING, COUNTED] = ['precursor_waiting{', 'precursor_action_latency_seconds_count'];
const SETTLE_SECONDS = 1;

const event = (type, id, atMs, data) => ({ specversion: '1.0', id, source: 'bench', type, time: new Date(atMs), data });
const about = (subnet, verb, atMs) => event(`subnet.${verb}`, `${verb}-${subnet}`, atMs, { subnet });

async function post(server, events) {
  for (let from = 0; from < events.length; from += EVENTS_PER_REQUEST) {
    const lines = events.slice(from, from + EVENTS_PER_REQUEST).map((one) => JSON.stringify(one));
    const response = await fetch(`${server.url}/v1/events`, { method: 'POST', body: lines.join('\n') });
    assert.equal(response.status, 202, await response.text());
  }
}

async function withWaits(count, measure) {
  const server = await serve('--model', 'kos', '--data', scratchFolder(), '--settle', `${SETTLE_SECONDS}s`);
  await server.until((metrics) => metrics.includes('precursor_lag_records{'));
  const askedMs = Date.now() - 1_000_000;
  await post(
    server,
    times(count, (index) => about(`w${index}`, 'created', askedMs + index)),
  );
  await server.until((metrics) => total(metrics, WAITING) === count);
  const result = await measure(server, askedMs + count);
  await server.stop();
  return result;
}

/** How long another subject's action takes to show. */
async function freshness(server) {
  const delays = [];
  for (let index = 0; index < TRIALS; index++) {
    await post(server, [about(`s${index}`, 'created', Date.now() - 1), about(`s${index}`, 'validated', Date.now())]);
    delays.push(await secondsOf(() => server.until((metrics) => total(metrics, COUNTED) > index, 100)));
    await sleep(37 * (index % 8));
  }
  return { typical: median(delays) - SETTLE_SECONDS, worst: Math.max(...delays) - SETTLE_SECONDS };
}

/** Every wait lasts through every restart. */
function acrossRestarts(count) {
  return withWaits(count, (server, nowMs) =>
    secondsOf(async () => {
      await post(server, [
        ...times(2 * count, (at) => event(at % 2 ? 'process.started' : 'process.stopped', `p${at}`, nowMs + at, {})),
        ...times(count, (index) => about(`w${index}`, 'validated', nowMs + 2 * count + index)),
      ]);
      const metrics = await server.until((text) => total(text, COUNTED) === count && total(text, WAITING) === 0);
      assert.equal(Math.round(1000 * total(metrics, 'precursor_action_latency_seconds_sum')), 3 * count * count);
    }),
  );
}

export async function run() {
  const [few, lots] = [await withWaits(100, freshness), await withWaits(WAITS, freshness)];
  report('published to shown beyond the settle time, with 100,000 waits beside 100', lots.typical, few.typical, 's');
  report('the same, at worst', lots.worst, few.worst, 's');
  const [small, large] = [await acrossRestarts(2000), await acrossRestarts(20_000)];
  report('20,000 waits across as many restarts, beside 2,000', large, small, 's', 'at most 12×');
}
