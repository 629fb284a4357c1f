// The peak memory of each command that reads files. Their answers are checked against what `analyze` prints.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { CLI } from '../scripts/build.js';
import { launch } from '../test/support/processes.js';
import { expectedOf, kos } from './inputs.js';
import { medians, report } from './measure.js';

/** The most common type of action. */
const TYPE = 'na.remote_implemented';
const TELL_PEAK = `data:text/javascript,
  import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.error(process.resourceUsage().maxRSS));`;

async function measured(args, check) {
  const command = ['--import', TELL_PEAK, CLI, ...args, '--model', 'kos'];
  const { code, stdout, stderr } = await launch(process.execPath, command).exited;
  assert.equal(code, 0, stderr);
  check(args.includes('--json') ? JSON.parse(stdout) : stdout);
  return Number(stderr.trim().split('\n').at(-1)) / 1024;
}

/** The latencies of the complete actions of `TYPE`, in order, and the slowest of them. */
async function factsOf(file) {
  const args = [CLI, 'analyze', '--model', 'kos', '--format', 'ndjson', file];
  const { stdout: input } = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const latenciesUs = [];
  let slowest;
  for await (const line of createInterface({ input })) {
    const row = JSON.parse(line);
    if (row.type !== TYPE || row.status !== 'complete') continue;
    latenciesUs.push(row.latency_us);
    if (!slowest || row.latency_us > slowest.latency_us) slowest = row;
  }
  return { latenciesUs: Float64Array.from(latenciesUs).sort(), slowest };
}

export async function run() {
  const file = await kos(10);
  const [{ events, actions }, { latenciesUs, slowest }] = [await expectedOf(file), await factsOf(file)];
  const count = latenciesUs.length;
  const at = (percent) => latenciesUs[Math.ceil((percent * count) / 100) - 1];
  const ofType = ({ type }) => type === TYPE;
  const same = assert.deepEqual;
  let table;
  const commands = {
    analyze: [[file], (text) => assert((table = text).includes(`${actions.toLocaleString('en-US')} actions`))],
    explain: [[slowest.id, file, '--json'], ({ row }) => same(row, slowest)],
    check: [
      [file, '--slo', `${TYPE} p95 < 1h`, '--json'],
      ({ objectives: [{ complete, observed_us }] }) => same([complete, observed_us], [count, at(95)]),
    ],
    compare: [
      [file, file, '--json'],
      (comparisons) =>
        same(
          comparisons.find(ofType).changes.map(({ after_us }) => after_us),
          [50, 95, 99].map(at),
        ),
    ],
    report: [
      [file, '--json'],
      ({ actionsInAll, summary }) => same([actionsInAll, summary.find(ofType).p99_us], [actions, at(99)]),
    ],
    spread: [[file, '--type', TYPE, '--json'], ([{ all_us }]) => same(all_us, at(100))],
    waiting: [[file, '--json'], ({ steps }) => same(steps.length > 0, table.includes('still waiting at the end'))],
    outliers: [
      [file, '--type', TYPE],
      (text) => assert(text.includes(latenciesUs.filter((us) => us > at(90)).length.toLocaleString('en-US')), text),
    ],
    breakdown: [
      [file, '--type', TYPE, '--by', 'scope', '--limit', '10000', '--json'],
      ({ groups }) =>
        same(
          groups.reduce((sum, group) => sum + group.actions, 0),
          count,
        ),
    ],
    timeline: [[slowest.id, file, '--json'], ({ write }) => same(write.id, slowest.last_client_write.id)],
    headlines: [[file], (text) => assert(text !== '' && table.startsWith(text), text)],
    sql: [
      ['SELECT (SELECT count() FROM events), (SELECT count() FROM actions)', file],
      (text) => same(text, `${events}\t${actions}\n`),
    ],
  };
  const tasks = Object.entries(commands).map(([name, [args, check]]) => [name, () => measured([name, ...args], check)]);
  const { analyze, ...others } = await medians(Object.fromEntries(tasks));
  for (const [name, megabytes] of Object.entries(others))
    report(`peak memory of ${name}, beside analyze`, megabytes, analyze, 'MB', 'at most 2×');
}
