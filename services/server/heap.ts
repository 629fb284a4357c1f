// V8 spends minutes collecting garbage before it gives up on a heap that is full, and then does not say what to do.
import { type NodeGCPerformanceDetail, PerformanceObserver, constants } from 'node:perf_hooks';
import { getHeapStatistics } from 'node:v8';
import type { Logger } from 'pino';
import { Gauge, type Registry } from 'prom-client';

const MB = 2 ** 20;
/** V8's limit includes this much for new objects, which no lasting object can use. */
const YOUNG_BYTES = 48 * MB;
/** Beyond four fifths V8 may abort at any time, if collecting takes most of its time. */
const [WARNING_SHARE, FATAL_SHARE] = [0.65, 0.8];
/** A full collection keeps some garbage, and a replay's window comes and goes. What several leave is live. */
const COLLECTIONS = 4;
const STOP_DEADLINE_MS = 5000;

/** Until `signal`, it warns when the heap is nearly full, and ends the process when it is. */
export function watchHeap(logger: Logger, registry: Registry, signal: AbortSignal): void {
  const limit = getHeapStatistics().heap_size_limit - YOUNG_BYTES;
  const help = 'The share of the heap that is still in use after full garbage collections.';
  const gauge = new Gauge({ name: 'precursor_heap_live_ratio', help, registers: [registry] });
  const advice = `of a heap of ${Math.round(limit / MB)} MB; raise it, as with NODE_OPTIONS=--max-old-space-size=${2 * Math.round(limit / MB)}`;
  let [recent, hasWarned] = [[] as number[], false];

  const observer = new PerformanceObserver((list) => {
    const count = list.getEntries().filter(isFullCollection).length;
    if (count === 0) return;
    recent = [...recent, ...new Array<number>(count).fill(getHeapStatistics().used_heap_size)].slice(-COLLECTIONS);
    const share = Math.min(...recent) / limit;
    const message = `live objects take ${Math.round(Math.min(...recent) / MB)} MB ${advice}`;
    gauge.set(share);
    if (recent.length < COLLECTIONS) return;
    if (share > FATAL_SHARE) {
      logger.fatal(`${message}. Nothing is lost: the next start goes on from the log.`);
      observer.disconnect();
      return fail();
    }
    if (share > WARNING_SHARE && !hasWarned) logger.warn(message);
    hasWarned = share > WARNING_SHARE;
  });
  observer.observe({ entryTypes: ['gc'] });
  signal.addEventListener('abort', () => observer.disconnect());
}

/** An exit in the middle of a statement crashes the embedded ClickHouse. So it stops as it always does, with less patience. */
function fail(): void {
  process.exitCode = 1;
  process.kill(process.pid, 'SIGTERM');
  setTimeout(() => process.kill(process.pid, 'SIGKILL'), STOP_DEADLINE_MS).unref();
}

function isFullCollection(entry: object): boolean {
  return (entry as { detail: NodeGCPerformanceDetail }).detail.kind === constants.NODE_PERFORMANCE_GC_MAJOR;
}
