// The stored state of a key: the sealed events under it that a later action can need.
import { type Event, type Fields, OBSERVED_SINCE, intern } from '../events/index.ts';
import type { Seal } from './seal.ts';

export interface KeyState {
  /** The key's parts, as JSON. */
  readonly key: string;
  /** Its events, as JSON. */
  readonly value: string;
}

export interface SealedKey extends KeyState {
  /** Whether a subject under it may be waiting. Nothing else would bring such a key back. */
  readonly isWaiting: boolean;
  /** Whether all of its events are about objects that have ended. */
  readonly hasEnded: boolean;
}

export type SealedEvent = readonly [event: Event, seal: Seal];

/** Of the attributes, the engine reads only one. */
type Stored = [
  source: string,
  id: string,
  type: string,
  timeUs: number,
  scope: string,
  data: Fields,
  seal: Seal,
  since?: unknown,
];

export function encodeState(events: readonly SealedEvent[]): string {
  return JSON.stringify(
    events.map(([{ source, id, type, timeUs, scope, data, attributes }, seal]): Stored => {
      const stored: Stored = [source, id, type, timeUs, scope, data, seal];
      if (attributes?.[OBSERVED_SINCE] !== undefined) stored.push(attributes[OBSERVED_SINCE]);
      return stored;
    }),
  );
}

export function decodeState(value: string): SealedEvent[] {
  return (JSON.parse(value) as Stored[]).map(([source, id, type, timeUs, scope, data, seal, since]) => {
    const attributes = since === undefined ? undefined : { [OBSERVED_SINCE]: since };
    return [{ source: intern(source), id, type: intern(type), timeUs, scope: intern(scope), data, attributes }, seal];
  });
}

export function isGlobalKey(key: string): boolean {
  return !key.startsWith('["s"');
}

/** Undefined for a key of global events. */
export function scopeOfKey(key: string): string | undefined {
  return isGlobalKey(key) ? undefined : (JSON.parse(key) as string[])[1];
}
