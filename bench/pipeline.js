// From a full topic to committed rows and totals. Each time runs from the start of the process.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { CLI } from '../scripts/build.js';
import { scratchFolder } from '../test/support/processes.js';
import { expectedOf, kos } from './inputs.js';
import { histogramsIn, medians, node, report, secondsOf, serve, total } from './measure.js';
import { collector, countSpans, toSpanMessage } from './otel.js';
import { broker, toMessage } from './topics.js';

export async function drain(kafka, topic, { actions, histograms }) {
  const data = scratchFolder();
  let server;
  const seconds = await secondsOf(async () => {
    server = await serve(
      '--model',
      'kos',
      '--kafka',
      kafka.address,
      '--topic',
      topic,
      '--data',
      data,
      '--settle',
      '1s',
    );
    assert.deepEqual(
      histogramsIn(await server.until((metrics) => total(metrics, 'precursor_actions_total') >= actions, 1000)),
      histograms,
    );
  });
  assert.equal(Number(await node(CLI, 'sql', '--data', data, 'SELECT count() FROM actions')), actions);
  await server.stop();
  return seconds;
}

function withSomeLate(lines) {
  const arrivals = lines.map((line, index) => ({
    line,
    atMs: Date.parse(JSON.parse(line).time) + (index % 100 === 0 ? 60_000 : 0),
  }));
  return arrivals.sort((a, b) => a.atMs - b.atMs).map(({ line }) => line);
}

export async function run() {
  const file = await kos(10);
  const [expected, kafka] = [await expectedOf(file), await broker()];
  const lines = readFileSync(file, 'utf8').trim().split('\n');
  collector();
  // A processor adds records of its own to its topic, so the pass-through has another.
  for (const topic of ['events', 'plain']) await kafka.fill(topic, lines.map(toMessage));
  await kafka.fill('late', withSomeLate(lines).map(toMessage));
  await kafka.fill('spans', lines.map(toSpanMessage));
  const passThrough = new URL('baselines/pass-through.js', import.meta.url).pathname;
  const seconds = await medians({
    plain: () =>
      secondsOf(async () =>
        assert.equal(
          Number(await node(passThrough, kafka.address, 'plain', scratchFolder(), lines.length)),
          lines.length,
        ),
      ),
    ours: () => drain(kafka, 'events', expected),
    late: () => drain(kafka, 'late', expected),
    otel: () => secondsOf(() => countSpans(kafka.address, 'spans', lines.length)),
  });
  await kafka.stop();
  const rate = (name) => lines.length / seconds[name];
  report('Kafka to ClickHouse, beside a pass-through', rate('ours'), rate('plain'), 'events/s', 'at least 0.75×');
  report('Kafka to ClickHouse, beside the OpenTelemetry Collector', rate('ours'), rate('otel'), 'events/s', 'over 1×');
  report('with 1% of events a minute late, beside none', rate('late'), rate('ours'), 'events/s', 'at least 0.7×');
}
