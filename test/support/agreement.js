// How the rows from a watch compare with those from an audit log of the same cluster.
import { parseTime } from '../../packages/events/index.ts';
import { groupBy } from '../../packages/statistics/index.ts';
import { auditIdOf } from './recordings.js';

export const TOLERANCE_US = 250_000;
/** A watch that sees a change later than this must have noticed, and not have timed it. */
const LIMIT_US = 1_000_000;

const subjectOf = ({ type, scope, data }) => {
  const { pod, service, replicaset, generation, claim, child, deployment, statefulset, daemonset, job, uid } = data;
  const own = pod ?? replicaset ?? claim ?? deployment ?? statefulset ?? daemonset ?? job ?? uid;
  return [type, scope, type === 'object.collected' ? data.target : own, service, generation, child].join();
};
/** How far the watch's time lies outside the request. */
const offUs = ({ requestReceivedTimestamp, stageTimestamp }, { time }) =>
  Math.max(0, parseTime(requestReceivedTimestamp) - parseTime(time), parseTime(time) - parseTime(stageTimestamp));
/** Whether a write was still in the API server when a later request came. Either may then have been stored first. */
const wasOvertaken = (write, later) =>
  ['create', 'update', 'patch', 'delete'].includes(write.verb) &&
  write.responseStatus?.code < 300 &&
  write.requestReceivedTimestamp < later.requestReceivedTimestamp &&
  later.requestReceivedTimestamp < write.stageTimestamp;
const measured = (rows) => rows.filter(({ status }) => status === 'complete');

/**
 * Gives a verdict on each action that either has measured.
 *
 * The log has when a request came, and a watch sees it once it is stored. The time that the API server took between the
 * two is in the log too, and is not held against the watch: on a busy machine it can be seconds.
 */
export function agreement({ records, audited, watched, events }) {
  const byId = new Map(records.map((record) => [record.auditID, record]));
  const nameOf = new Map(events.map(({ id, data }) => [id, data.name]));
  const requestOf = (ofLog) => byId.get(auditIdOf(ofLog));
  const isNamed = ({ objectRef, responseObject, verb }, ofWatch) =>
    verb === 'deletecollection' || nameOf.get(ofWatch.id) === (objectRef.name ?? responseObject?.metadata?.name);
  /** The request behind the watch's last write, if that is the log's or one that may have been stored after it. */
  const causeOf = (log, { scope, last_client_write: ofWatch }) => {
    const request = requestOf(log.last_client_write);
    if (isNamed(request, ofWatch) && log.last_client_write.label === ofWatch.label) return request;
    return records.find(
      (other) => wasOvertaken(other, request) && other.objectRef.namespace === scope && isNamed(other, ofWatch),
    );
  };

  const unpaired = groupBy(measured(watched), subjectOf);
  const verdicts = measured(audited).map((log) => {
    const candidates = unpaired.get(subjectOf(log)) ?? [];
    const index = candidates.findIndex((watch) => offUs(requestOf(log), watch) <= LIMIT_US);
    if (index < 0) return { verdict: 'unmeasured', log };
    const [watch] = candidates.splice(index, 1);
    const cause = causeOf(log, watch);
    const worstUs = cause ? Math.max(offUs(requestOf(log), watch), offUs(cause, watch.last_client_write)) : Infinity;
    return { verdict: worstUs > LIMIT_US ? 'wrong' : worstUs <= TOLERANCE_US ? 'agrees' : 'inexact', log, watch };
  });
  return [...verdicts, ...[...unpaired.values()].flat().map((watch) => ({ verdict: 'wrong', watch }))];
}

export function describe({ verdict, log, watch }) {
  const { type, scope, data, time } = log ?? watch;
  const figure = (row) =>
    row ? `${row.latency_us / 1e6} s from ${row.last_client_write_type} at ${row.last_client_write.time}` : 'nothing';
  return `${verdict}: ${type} ${scope}/${data.name} at ${time}; the log has ${figure(log)}, the watch ${figure(watch)}`;
}

export function summary(verdicts) {
  const counts = [...groupBy(verdicts, ({ verdict }) => verdict)].map(([verdict, some]) => `${some.length} ${verdict}`);
  const apartMs = verdicts
    .flatMap(({ log, watch }) => (log && watch ? Math.abs(log.latency_us - watch.latency_us) / 1000 : []))
    .sort((a, b) => a - b);
  const [median, p99] = [0.5, 0.99].map((share) => apartMs[Math.floor(share * apartMs.length)]);
  return [
    ...verdicts.filter(({ verdict }) => verdict !== 'agrees').map(describe),
    `${counts.join(', ')}. Latencies differ by ${median} ms in the median, ${p99} at p99 and ${apartMs.at(-1)} at most.`,
  ].join('\n');
}
