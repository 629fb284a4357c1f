// Unmodified Kubernetes, with its audit webhook pointed at serve. RECORD_TO=FOLDER keeps the log and the notes.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { startControlPlane } from '../support/control-plane.js';
import { tellStory } from '../support/kubernetes-story.js';
import { expectStory } from '../support/kubernetes-truth.js';
import { analyzed, only, output, serve } from '../support/precursor.js';
import { scratchFolder } from '../support/processes.js';
import { byIdentity } from '../support/rows.js';

const MODELS = ['kubernetes', 'examples/operator/audit-model.yaml', 'examples/operator/model.yaml'].flatMap((model) => [
  '--model',
  model,
]);

test(
  'causes and downtime match what was done to a live control plane and an operator',
  { tags: 'long', timeout: 600_000 },
  async () => {
    const data = scratchFolder();
    const server = await serve(['--data', data, '--settle', '3s', ...MODELS]);
    const plane = await startControlPlane({
      policy: await output(['model', 'policy', ...MODELS]),
      webhook: readFileSync('deploy/kubernetes/audit-webhook.yaml', 'utf8').replace(
        'http://127.0.0.1:9480',
        server.url,
      ),
    });
    onTestFinished(plane.stop);
    const steps = await tellStory(plane, server.url);
    if (process.env.RECORD_TO) {
      writeFileSync(
        join(process.env.RECORD_TO, 'story.jsonl.gz'),
        gzipSync(readFileSync(plane.auditLog), { level: 9 }),
      );
      writeFileSync(join(process.env.RECORD_TO, 'story.json'), `${JSON.stringify(steps, null, 2)}\n`);
    }
    await server.until(async () => expectStory(await server.rows(), steps));
    await server.until(async () => {
      const audited = (await server.rows()).filter(({ model }) => model !== 'operator');
      expect(byIdentity(audited)).toEqual(byIdentity((await analyzed(...MODELS, plane.auditLog)).rows));
      expect(Object.keys(only(await server.metrics(), /^precursor_waiting\{/)).length).toBeGreaterThan(10);
      expect(await output(['sql', '--data', data, 'SELECT action, data FROM waiting'])).toBe('');
    });

    // The operator has the time of a write only to the second, and starts a moment after it has its lease.
    const [first, second] = await server.until(async () => {
      const published = await server.rows('&type=site.published');
      expect(
        published.map(({ data, status, last_client_write: write }) => [data.generation, status, write?.time.slice(-7)]),
      ).toEqual([
        [1, 'complete', '000001Z'],
        [2, 'complete', '000002Z'],
      ]);
      return published;
    });
    const [leastMs] = steps.findLast(({ outage }) => outage).outage;
    expect(second.last_process_start.id).not.toBe(first.last_process_start.id);
    expect(second.downtime_delay_us / 1000).toBeGreaterThanOrEqual(leastMs - 2);

    const log = readdirSync(join(data, 'log')).map((name) => readFileSync(join(data, 'log', name), 'utf8'));
    expect(log.join()).toContain('site.published');
    expect(log.join()).not.toContain('top-secret');
    const leaks = "SELECT count() FROM events WHERE data LIKE '%top-secret%'";
    expect(await output(['sql', '--data', data, leaks])).toBe('0\n');
    expect(await output(['sql', '--data', data, 'SELECT reason, message FROM rejects'])).toBe('');
  },
);
