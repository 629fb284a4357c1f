// The commands that read files, in a heap that could not hold their input.
import { beforeAll, expect, test } from 'vitest';
import { compare, judge, parseObjective, sampleByType } from '../../packages/assessment/index.ts';
import { Analysis } from '../../packages/batch/index.ts';
import { loadModel } from '../../packages/built-in/index.ts';
import { toRow } from '../../packages/engine/index.ts';
import { formatEvent } from '../../packages/events/index.ts';
import { Catalog } from '../../packages/model/index.ts';
import { MemoryBackend, collectReport } from '../../packages/query/index.ts';
import { isComplete, keyOf, timeUsOf, toRawEvent } from '../../packages/rows/index.ts';
import { simulate } from '../../packages/simulator/index.ts';
import { output, scratchFile } from '../support/precursor.js';

const SMALL_HEAP = { env: { NODE_OPTIONS: '--max-old-space-size=80' } };
const type = 'na.remote_implemented';
const OBJECTIVE = `${type} p95 < 1h`;
let file, events, rows, row, memory;

beforeAll(() => {
  const catalog = new Catalog([loadModel('kos')]);
  events = [...simulate({ networks: 40, rate: 200, durationUs: 60e6, restartEveryUs: 20e6 })].slice(0, -500);
  file = scratchFile('large.ndjson', events.map(formatEvent).join('\n'));
  const analysis = new Analysis(catalog);
  for (const event of events) analysis.add({ event });
  const { actions, endUs, waiting } = analysis.finish();
  rows = actions.map(toRow);
  row = rows.findLast((one) => isComplete(one) && one.type === type && one.downtime_delay_us > 0);
  const about = { models: catalog.models, now_us: endUs, live: false };
  const rejects = { counts: [], latest: [] };
  memory = new MemoryBackend({ about, rows, events: events.map(toRawEvent), waiting, rejects });
  expect(events.length).toBeGreaterThan(100_000);
});

const ask = (...args) => output([...args, file, '--model', 'kos'], SMALL_HEAP);

/** For each command: its arguments, and the members of its answer that rows in memory give. */
const COMMANDS = {
  explain: async () => [[keyOf(row)], await memory.detail(keyOf(row))],
  timeline: async () => [[keyOf(row.last_client_write)], await memory.timeline(keyOf(row.last_client_write))],
  check: async () => [['--slo', OBJECTIVE], { objectives: [await judge(memory, parseObjective(OBJECTIVE), {}, 0.05)] }],
  report: async () => [[], await collectReport(memory, {}, ['large.ndjson'])],
  headlines: async () => [[], await memory.headlines({})],
  spread: async () => [[], await memory.spread({}, 20)],
  waiting: async () => [[], { steps: (await memory.waits({}, 20)).steps }],
  outliers: async () => [['--type', type], (await memory.outliers({ type }, {})).findings],
  async breakdown() {
    const { values, groups } = await memory.breakdown({ type }, 'scope', 20);
    return [['--type', type, '--by', 'scope'], { values, groups }];
  },
  async compare() {
    const samples = await sampleByType([rows.filter((one) => one.type === type)]);
    return [['--type', type, file], compare(samples, samples)];
  },
};

async function expectSameAnswer(name) {
  const [args, expected] = await COMMANDS[name]();
  expect(JSON.parse(await ask(name, '--json', ...args))).toMatchObject(JSON.parse(JSON.stringify(expected)));
}

const QUICK = ['explain'];
test.each(QUICK)('%s answers as rows in memory do', expectSameAnswer);
test.each(Object.keys(COMMANDS).filter((name) => !QUICK.includes(name)))(
  '%s answers as rows in memory do',
  { tags: 'long' },
  expectSameAnswer,
);

test('sql has every event and every row, with their times', { tags: 'long' }, async () => {
  const sumOf = (column) => `sum(toInt128(toUnixTimestamp64Micro(${column})))`;
  const query = `SELECT (SELECT count() FROM events), count(), ${sumOf('time')}, ${sumOf('last_client_write_time')},
    ${sumOf('last_process_start_time')}, ${sumOf('oldest_unserved_write_time')}, ${sumOf('freed_by_time')} FROM actions`;
  const total = (references) => references.reduce((sum, one) => sum + BigInt(one ? timeUsOf(one) : 0), 0n);
  const named = ['last_client_write', 'last_process_start', 'oldest_unserved_write', 'freed_by'];
  const sums = [total(rows), ...named.map((name) => total(rows.map((one) => one[name])))];
  expect(await ask('sql', query)).toBe(`${[events.length, rows.length, ...sums].join('\t')}\n`);
});
