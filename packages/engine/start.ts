// A process's starts, as a chain from the latest back. An action can have waited through thousands of them, and so can
// thousands of other actions. So each start has a running total of downtime, and a shortcut for finding earlier ones.
import type { Event } from '../events/index.ts';
import { type Interval, gapsIn } from './intervals.ts';

/** A process start and the outage that it ended. Immutable, so a resolution can hold on to it. */
export interface Start {
  readonly event: Event;
  /** False for the first heartbeat with a timeout: no start, but from there on an outage would be seen. */
  readonly isRestart: boolean;
  readonly downSinceUs: number;
  /** Set if it ends a silence that may or may not have been an outage. */
  readonly unseenSinceUs: number | undefined;
  readonly previous: Start | undefined;
  /** The latest earlier one that ends such a silence. */
  readonly previousUnseen: Start | undefined;
  /** How many come before it, and how long the process has been down since the first. */
  readonly index: number;
  readonly totalDownUs: number;
  /** A jump pointer: some 2ⁿ − 1 starts back, so that any start is reached in a logarithmic number of steps. */
  readonly jump: Start | undefined;
}

type Facts = Pick<Start, 'event' | 'isRestart' | 'downSinceUs' | 'unseenSinceUs'>;

export function startAfter(
  previous: Start | undefined,
  { event, isRestart, downSinceUs, unseenSinceUs }: Facts,
): Start {
  const [near, far] = [previous?.jump, previous?.jump?.jump];
  return {
    event,
    isRestart,
    downSinceUs,
    unseenSinceUs,
    previous,
    previousUnseen: previous?.unseenSinceUs === undefined ? previous?.previousUnseen : previous,
    index: previous ? previous.index + 1 : 0,
    totalDownUs: previous ? previous.totalDownUs + (event.timeUs - downSinceUs) : 0,
    jump: far && previous!.index - near!.index === near!.index - far.index ? far : previous,
  };
}

/** The earliest start in the chain that is after a time. */
function firstAfter(start: Start | undefined, timeUs: number): Start | undefined {
  if (!start || start.event.timeUs <= timeUs) return undefined;
  while (start.previous && start.previous.event.timeUs > timeUs)
    start = start.jump!.event.timeUs > timeUs ? start.jump! : start.previous;
  return start;
}

/** How many starts of the chain are after a time. */
export function countAfter(start: Start | undefined, timeUs: number): number {
  const first = firstAfter(start, timeUs);
  return first ? start!.index - first.index + 1 : 0;
}

function totalDownAt(start: Start, timeUs: number): number {
  const next = firstAfter(start, timeUs);
  return next ? next.totalDownUs - (next.event.timeUs - Math.max(timeUs, next.downSinceUs)) : start.totalDownUs;
}

/** How much of `fromUs` to `toUs` lies in the outage that `start` ended, or in earlier ones. */
export function downUs(start: Start | undefined, fromUs: number, toUs: number): number {
  return start ? totalDownAt(start, toUs) - totalDownAt(start, fromUs) : 0;
}

/** How much of it lies in those outages or in one of the intervals. */
export function downOrCoveredUs(
  start: Start | undefined,
  intervals: readonly Interval[],
  fromUs: number,
  toUs: number,
): number {
  if (intervals.length === 0) return downUs(start, fromUs, toUs);
  const upUs = (gap: Interval): number => gap.toUs - gap.fromUs - downUs(start, gap.fromUs, gap.toUs);
  return gapsIn(intervals, fromUs, toUs).reduce((us, gap) => us - upUs(gap), toUs - fromUs);
}

/** The outages that ended after a time. */
export function outagesAfter(start: Start | undefined, timeUs: number): Interval[] {
  const outages: Interval[] = [];
  for (; start && start.event.timeUs > timeUs; start = start.previous)
    outages.push({ fromUs: start.downSinceUs, toUs: start.event.timeUs });
  return outages;
}

/** Whether a part of `fromUs` to `toUs` lies in a silence that may have been an outage. */
export function isUnseen(start: Start | undefined, fromUs: number, toUs: number): boolean {
  for (; start && start.event.timeUs > fromUs; start = start.previousUnseen) {
    if ((start.unseenSinceUs ?? Infinity) < toUs) return true;
  }
  return false;
}
