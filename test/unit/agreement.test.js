import { expect, test } from 'vitest';
import { agreement } from '../support/agreement.js';

const at = (ms) => `2026-01-01T00:00:00.${String(ms).padStart(3, '0')}000Z`;
const request = (auditID, name, fromMs, toMs, code = 200) => ({
  auditID,
  verb: 'create',
  objectRef: { namespace: 'shop', name },
  responseStatus: { code },
  requestReceivedTimestamp: at(fromMs),
  stageTimestamp: at(toMs),
});
const row = (id, ms, write) => ({
  id,
  type: 'endpoint.ready',
  scope: 'shop',
  status: 'complete',
  data: { pod: 'a' },
  time: at(ms),
  last_client_write: write,
});

test.each([
  ['was still under way when the scaling came', 'agrees', request('s', 'front', 90, 150)],
  ['had been answered by then', 'wrong', request('s', 'front', 90, 99)],
  ['came later, so that the log should have named it', 'wrong', request('s', 'front', 101, 150)],
  ['was refused', 'wrong', request('s', 'front', 90, 150, 409)],
  ['was for another object', 'wrong', request('s', 'back', 90, 150)],
])('the log names a scaling, and the watch a service whose request %s: %s', (_, verdict, service) => {
  const verdicts = agreement({
    records: [service, request('w', 'web', 100, 120), request('e', 'slice', 900, 910)],
    audited: [row('e', 900, { id: 'w', label: 'workload', time: at(100) })],
    watched: [row('2', 905, { id: '1', label: 'service', time: at(145) })],
    events: [{ id: '1', data: { name: 'front' } }],
  });
  expect(verdicts).toMatchObject([{ verdict }]);
});
