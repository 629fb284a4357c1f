// Operators through the command line and the service.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { score } from '../support/operators.js';
import { analyzed, cloudEvent, expectConverged, ndjson, output, run, serve } from '../support/precursor.js';
import { scratchFolder } from '../support/processes.js';
import { recording } from '../support/recordings.js';
import { parseLines } from '../support/rows.js';

const FILE = 'test/fixtures/operators/cert-manager/audit.jsonl.gz';

test('without a model the resources are named, and --model auto measures them from a pipe', async () => {
  expect((await run(['waiting', FILE])).stderr).toMatch(
    /Passed over the writes to .*certificates\.cert-manager\.io.* --model auto/,
  );
  const { stdout, stderr } = await run(['analyze', '--model', 'auto', '--format', 'ndjson', '-'], {
    input: readFileSync(FILE),
  });
  expect([score(recording('operators/cert-manager').facts, parseLines(stdout)).right.length, stderr]).toEqual([41, '']);
  expect((await run(['model', 'infer', '-', FILE], { input: '{"cut' })).stderr).toMatch(
    /1 record could not be read.* stdin:1/,
  );
  expect(await run(['model', 'infer', 'examples/kubernetes/audit.jsonl.gz'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no audit record of a write to a custom resource'),
  });
});

test(
  'a service with the inferred model agrees with the files, and tells the age of heartbeats',
  { tags: 'long' },
  async () => {
    const file = join(scratchFolder(), 'operators.yaml');
    writeFileSync(file, await output(['model', 'infer', FILE]));
    const server = await serve(['--data', scratchFolder(), '--model', 'kubernetes', '--model', file]);
    await server.ready();
    expect((await server.post('/v1/kubernetes/audit', readFileSync(FILE))).ok).toBe(true);
    await expectConverged(server, await analyzed('--model', 'auto', FILE));

    const agesS = Array.from({ length: 120 }, (_, n) => 1000 * n);
    const beat = (source, ageS) => ({
      ...cloudEvent('1', 'process.alive', new Date(Date.now() - 1000 * ageS).toISOString(), {}),
      source,
    });
    await server.post(
      '/v1/events',
      ndjson([...agesS.map((ageS) => beat(`agent-${ageS}`, ageS / 2)), beat('gone', 90_000)]),
    );
    await server.until(async () => {
      const ages = Object.entries(await server.metrics()).filter(([name]) =>
        name.startsWith('precursor_heartbeat_age'),
      );
      const longest = Object.fromEntries(ages)['precursor_heartbeat_age_seconds{source="agent-119000"}'];
      expect([ages.length, Math.floor(longest / 500), ages.some(([name]) => name.includes('gone'))]).toEqual([
        100,
        119,
        false,
      ]);
    });
  },
);
