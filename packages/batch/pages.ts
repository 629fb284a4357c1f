// The rows, events and rejects of an analysis, as pages that can pass between threads. archive.ts keeps them.
import { type Resolution, latencyUs, toRow } from '../engine/index.ts';
import { type Event, identityHash } from '../events/index.ts';
import { UNMEASURED_US, inPages } from '../query/index.ts';
import type { Reject } from '../sources/index.ts';
import { hashText } from './peek-scope.ts';

/** The numbers by which each kind of record is found and put in order. */
export interface Keys {
  readonly rows: 'timeUs' | 'type' | 'writeUs' | 'latencyUs';
  readonly events: 'place' | 'timeUs' | 'identity';
  readonly rejects: 'place';
}

export interface PageOf<Key extends string> {
  /** A line of JSON for each record. */
  readonly text: string;
  /** Under each key, a number for each record. */
  readonly keys: Readonly<Record<Key, readonly number[]>>;
}

export type Page = { [Kind in keyof Keys]: PageOf<Keys[Kind]> & { readonly kind: Kind } }[keyof Keys];

export type PlacedReject = Reject & { readonly origin: string };

/** As the `writeUs` of an action that is not complete. */
const NO_WRITE = -1;
/** More lines than a file has. */
const PLACES_PER_FILE = 2 ** 34;

export function identityKey({ source, id }: Pick<Event, 'source' | 'id'>): number {
  return parseInt(identityHash(source, id).slice(0, 12), 16);
}

/** Hears of an analysis's input, and makes pages of that and of its actions. */
export class Pager {
  readonly #fileNumbers: ReadonlyMap<string, number>;
  readonly #events: { event: Event; place: number }[] = [];
  readonly #rejects: { reject: PlacedReject; place: number }[] = [];

  /** `fileNumbers` count the files in the order in which they were read. */
  constructor(fileNumbers: ReadonlyMap<string, number>) {
    this.#fileNumbers = fileNumbers;
  }

  addEvent(event: Event, file: string, line: number): void {
    this.#events.push({ event, place: this.#placeOf(file, line) });
  }

  addReject(reject: Reject, file: string, line: number): void {
    this.#rejects.push({ reject: { ...reject, origin: `${file}:${line}` }, place: this.#placeOf(file, line) });
  }

  /** Of `actions`, and of the input since the last call. */
  *pages(actions: readonly Resolution[] = []): Generator<Page> {
    for (const some of inPages(actions)) {
      const keys = {
        timeUs: some.map(({ event }) => event.timeUs),
        type: some.map(({ event }) => hashText(event.type)),
        writeUs: some.map(({ status, write }) => (status === 'complete' ? write!.event.timeUs : NO_WRITE)),
        latencyUs: some.map((action) => (action.status === 'complete' ? latencyUs(action) : UNMEASURED_US)),
      };
      yield { kind: 'rows', text: toLines(some.map(toRow)), keys };
    }
    for (const some of inPages(this.#events.splice(0))) {
      const events = some.map(({ event }) => event);
      const place = some.map((one) => one.place);
      const keys = { place, timeUs: events.map(({ timeUs }) => timeUs), identity: events.map(identityKey) };
      yield { kind: 'events', text: toLines(events), keys };
    }
    for (const some of inPages(this.#rejects.splice(0))) {
      const keys = { place: some.map(({ place }) => place) };
      yield { kind: 'rejects', text: toLines(some.map(({ reject }) => reject)), keys };
    }
  }

  #placeOf(file: string, line: number): number {
    return this.#fileNumbers.get(file)! * PLACES_PER_FILE + line;
  }
}

function toLines(records: readonly object[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}
