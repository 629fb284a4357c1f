import { type Block, NONE, type Resolution } from './resolution.ts';
import { countAfter, downOrCoveredUs, downUs, isUnseen, outagesAfter } from './start.ts';

export interface PathStep {
  readonly type: string;
  readonly id: string;
  readonly source: string;
  readonly us: number;
  readonly down_us: number;
  readonly blocked_us: number;
  /** Why it was blocked, if it was. */
  readonly reason?: string;
  /** Set if nothing is known of its process's outages. `down_us` then has only those that are known. */
  readonly down_unknown?: true;
  /** The process that it relies on, if that was down for longer than its own. */
  readonly down_source?: string;
}

/** Where a complete action's latency went, oldest step first. The steps add up to it exactly. */
export function criticalPath(action: Resolution): PathStep[] {
  const writeUs = action.write!.event.timeUs;
  const path: PathStep[] = [];
  let states: readonly Block[] = NONE;
  // A cause later than the last client write is never a client write, so `cause` is there when needed.
  for (let at = action, toUs = action.event.timeUs; toUs > writeUs; at = at.cause!) {
    const fromUs = Math.min(toUs, Math.max(writeUs, causeUs(at)));
    const blocks = at.block ? [at.block, ...states] : states;
    path.unshift(toStep(at, fromUs, toUs, blocks));
    if (at.block?.isState) states = blocks;
    toUs = fromUs;
  }
  return path;
}

/** The type of the cause that the first step of the critical path followed, if it had one. It need not be the last client write. */
export function pathOrigin(action: Resolution): string {
  let at = action;
  while (Math.min(action.event.timeUs, causeUs(at)) > action.write!.event.timeUs) at = at.cause!;
  return at.latest?.type ?? '';
}

function causeUs({ latest }: Resolution): number {
  return latest?.timeUs ?? -Infinity;
}

/** `blocks` are its own, and then those of the later steps that were waiting for it, nearest first. */
function toStep(
  { event, ownStart, reliedStart }: Resolution,
  fromUs: number,
  toUs: number,
  blocks: readonly Block[],
): PathStep {
  const { type, id, source } = event;
  // Only the outages of the process that restarted less often are listed one by one.
  const isOwnBusier = !reliedStart || countAfter(ownStart, fromUs) >= countAfter(reliedStart, fromUs);
  const [busier, other] = [isOwnBusier ? ownStart : reliedStart, isOwnBusier ? reliedStart : ownStart];
  const outages = other && other !== busier ? outagesAfter(other, fromUs) : NONE;
  const down_us = downOrCoveredUs(busier, outages, fromUs, toUs);
  const blocked_us = blocks.length > 0 ? downOrCoveredUs(busier, [...outages, ...blocks], fromUs, toUs) - down_us : 0;

  const step: { -readonly [Field in keyof PathStep]: PathStep[Field] } = {
    type,
    id,
    source,
    us: toUs - fromUs,
    down_us,
    blocked_us,
  };
  const reason =
    blocked_us > 0 && blocks.find((block) => Math.max(fromUs, block.fromUs) < Math.min(toUs, block.toUs))!.reason;
  if (reason) step.reason = reason;
  if (toUs > fromUs && (!ownStart || isUnseen(ownStart, fromUs, toUs))) step.down_unknown = true;
  if (reliedStart && downUs(reliedStart, fromUs, toUs) > downUs(ownStart, fromUs, toUs))
    step.down_source = reliedStart.event.source;
  return step;
}

/** How much time lies in the steps whose process may have been down without anyone's knowing. */
export function downUnknownUs(path: readonly PathStep[]): number {
  return path.reduce((sum, step) => (step.down_unknown ? sum + step.us : sum), 0);
}
