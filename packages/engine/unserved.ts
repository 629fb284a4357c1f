// What has been asked of a subject and not yet served. Only awaited arrows can tell: each of their
// candidates calls for an action on one subject. The candidates for one subject are its line.
import type { Event } from '../events/index.ts';
import type { Ends } from './ends.ts';
import { type Action, type Entry, askedAtUs } from './entry.ts';
import type { Group } from './join.ts';
import type { Key } from './key.ts';
import type { ActionPlan, ArrowPlan } from './plan.ts';

/** A subject that is waiting for an action. */
export interface Wait {
  readonly model: string;
  readonly action: string;
  /** The latest event that called for the action. */
  readonly after: Event;
  /** The client write behind it, or the event itself if that is unknown. */
  readonly write: Event;
  readonly oldestWrite: Event;
}

/** Whether a candidate calls for anything. Under `pick: first`, one that is not the first changed nothing. */
export function asks({ arrow, join }: ArrowPlan, entry: Entry): boolean {
  if (entry.resolution?.status === 'unprompted') return false;
  return arrow.pick !== 'first' || join.groupOf(entry.event)?.others.at(0)?.event === entry.event;
}

/** The earliest client write that a candidate brings and that is after `servedUs`. */
function unservedWrite({ event, resolution }: Entry, servedUs: number): Event | undefined {
  if (resolution && resolution.status !== 'complete') return undefined;
  const oldest = resolution ? resolution.oldest! : event;
  const write = oldest.timeUs > servedUs || !resolution ? oldest : resolution.write!.event;
  return write.timeUs > servedUs ? write : undefined;
}

function firstUnserved(arrow: ArrowPlan, line: Group, servedUs: number, toUs: number): Event | undefined {
  for (let index = line.others.countBefore(servedUs + 1); ; index++) {
    const entry = line.others.at(index);
    if (!entry || entry.event.timeUs > toUs) return undefined;
    const write = asks(arrow, entry) ? unservedWrite(entry, servedUs) : undefined;
    if (write) return write;
  }
}

function earlier(held: Event, other: Event | undefined): Event {
  return other && other.timeUs < held.timeUs ? other : held;
}

/** The oldest client write that a complete action serves. `inherited` is its last one, before any `offers`. */
export function oldestWrite(
  action: Action,
  causes: readonly (Entry | undefined)[],
  inherited: Event,
  last: Event,
  servedUs: number,
): Event {
  let oldest = inherited.timeUs > servedUs ? earlier(last, inherited) : last;
  for (let index = 0; index < causes.length; index++) {
    const cause = causes[index];
    const arrow = action.plan.arrows[index]!;
    if (!cause || (!arrow.line && askedAtUs(cause) !== inherited.timeUs)) continue;
    const toUs = Math.min(action.event.timeUs, cause.event.timeUs);
    if (arrow.line) oldest = earlier(oldest, firstUnserved(arrow, action.lines[index]!, servedUs, toUs));
    oldest = earlier(oldest, unservedWrite(cause, servedUs));
  }
  return oldest;
}

/** The subjects that are waiting for actions of one type. It forgets the lines that turn out not to be. */
export function findWaits(plan: ActionPlan, ends: Ends): Wait[] {
  const waits = new Map<Key, Wait>();
  for (const arrow of plan.arrows) {
    for (const line of arrow.line?.watched!.splice(0) ?? []) {
      line.isWatched = false;
      const servedUs = plan.subjects.at(line.key)?.actions.items.at(-1)?.resolution!.served?.timeUs ?? -Infinity;
      const last = line.others.items.findLast((entry) => asks(arrow, entry));
      if (!last || askedAtUs(last) <= servedUs || ends.endsOf(last).length > 0) continue;
      arrow.line!.watch(line);
      const write = last.resolution?.write?.event ?? last.event;
      const held = waits.get(line.key);
      const oldestWrite = earlier(
        earlier(held?.oldestWrite ?? write, write),
        firstUnserved(arrow, line, servedUs, Infinity),
      );
      const latest = held && held.after.timeUs >= last.event.timeUs ? held : { after: last.event, write };
      waits.set(line.key, { ...latest, model: plan.model.name, action: plan.type.name, oldestWrite });
    }
  }
  return [...waits.values()];
}
