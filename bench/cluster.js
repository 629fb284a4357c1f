// The memory of an embedded pipeline that has seen 5,000 nodes and 150,000 pods come up, all within its horizon.
import { randomUUID } from 'node:crypto';
import { CLI } from '../scripts/build.js';
import { scratchFolder } from '../test/support/processes.js';
import { made } from './inputs.js';
import { node, report, secondsOf, serve, total } from './measure.js';

const [NODES, DEPLOYMENTS, REPLICAS] = [5000, 5000, 30];

/** With the fields that the audit adapter gives. */
function* events() {
  let timeUs = 1.77e15;
  const event = (source, type, namespace, name, data) => {
    return {
      source,
      id: randomUUID(),
      type,
      timeUs: (timeUs += 1000),
      scope: namespace,
      data: { name, namespace, cluster: '', ...data },
    };
  };
  const [manager, spec] = ['kube-controller-manager', '147bce2d3036d59c'];
  for (let at = 0; at < NODES; at++)
    yield event('admin', 'node.written', '', `node-${at}`, { node: randomUUID(), spec });
  for (let at = 0; at < DEPLOYMENTS; at++) {
    const [namespace, name, uid, owner, service] = [
      `team-${at % 200}`,
      `web-${at}`,
      randomUUID(),
      randomUUID(),
      randomUUID(),
    ];
    const [workload, target, prefix] = [
      { kind: 'deployment', uid, deployment: uid },
      `deployments/${name}`,
      `${name}-7d5bb8f6d7-`,
    ];
    yield event('alice', 'service.created', namespace, name, { service });
    yield event(manager, 'endpointslice.written', namespace, name, { service });
    yield event('alice', 'workload.created', namespace, name, workload);
    yield event('alice', 'workload.updated', namespace, name, { ...workload, spec });
    yield event('alice', 'workload.scaled', namespace, name, { ...workload, replicas: REPLICAS });
    yield event(manager, 'deployment.reconciled', namespace, name, { deployment: uid, replicas: REPLICAS, target });
    yield event(manager, 'replicaset.written', namespace, prefix, {
      replicaset: owner,
      generation: 1,
      deployment: uid,
    });
    for (let replica = 0; replica < REPLICAS; replica++) {
      const [pod, podName, host] = [
        randomUUID(),
        `${prefix}${10_000 + replica}`,
        `node-${(at * REPLICAS + replica) % NODES}`,
      ];
      yield event(manager, 'pod.created', namespace, podName, { pod, unscheduled: pod, owner, target, prefix });
      yield event('kube-scheduler', 'pod.bound', namespace, podName, { pod, node: host });
      yield event(`kubelet/${host}`, 'pod.ready', namespace, podName, { pod, owner, target, node: host });
      yield event(manager, 'endpoint.ready', namespace, podName, { pod, service });
    }
    yield event(manager, 'deployment.rolled_out', namespace, name, { deployment: uid, target });
  }
}

export async function run() {
  const [file, data] = [await made('cluster', events), scratchFolder()];
  const isDone = (metrics) =>
    total(metrics, 'precursor_action_latency_seconds_count') === DEPLOYMENTS * (4 + 4 * REPLICAS);
  let server = await serve('--data', data);
  await node(CLI, 'publish', '--url', server.url, file);
  await server.until(isDone, 1000);
  report('5,000 nodes and 150,000 pods, peak resident', server.megabytes('VmHWM'), undefined, 'MB', 'under 1,000 MB');
  await server.stop();
  const seconds = await secondsOf(async () => {
    server = await serve('--data', data);
    await server.until((metrics) => metrics.includes('precursor_lag_records{') && isDone(metrics));
  });
  report('its restart', seconds, undefined, 's');
  await server.stop();
}
