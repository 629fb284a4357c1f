import { Engine, toRow, toWaitRow } from '../../packages/engine/index.ts';
import { keyOf } from './rows.js';

export function resolveAll(catalog, events) {
  const engine = new Engine(catalog);
  for (const event of events) engine.add(event);
  return engine.resolve().map(toRow);
}

/** Feeds events in the order given, and now and then moves to a new engine with only the survivors. */
export function withRetirement(catalog, arrivals, horizonUs, isTime) {
  const rows = {};
  const arrivedUs = new Map();
  let [engine, kept] = [new Engine(catalog), new Map()];
  const collect = () => engine.resolve().forEach((resolution) => (rows[keyOf(resolution.event)] = toRow(resolution)));
  for (const [index, { event, atUs }] of arrivals.entries()) {
    engine.add(event);
    arrivedUs.set(event, atUs);
    if (!isTime(index)) continue;
    collect();
    kept = engine.retire((one) => arrivedUs.get(one) <= atUs - horizonUs);
    engine = new Engine(catalog);
    for (const [one, seal] of kept) engine.add(one, seal && JSON.parse(JSON.stringify(seal)));
  }
  collect();
  return { rows, kept: [...kept.keys()] };
}

export const arriving = (events, delayUs) =>
  Array.from(events, (event) => ({ event, atUs: event.timeUs + delayUs() })).sort((a, b) => a.atUs - b.atUs);

/**
 * Feeds events in the order given. Now and then it seals those that are older than `horizonUs`, and moves to a new engine
 * that has only the rest, and the states that it asks for.
 */
export function withSealing(catalog, arrivals, horizonUs, isTime) {
  const [rows, store] = [{}, new Map()];
  let [engine, held, restored] = [new Engine(catalog, { hasPast: true }), [], 0];
  const supplied = (task) => {
    for (;;) {
      while (engine.past.hasMisses)
        engine.past.restore(engine.past.takeMisses().flatMap((key) => store.get(key) ?? []));
      for (const resolution of engine.resolve()) rows[keyOf(resolution.event)] = toRow(resolution);
      const result = task();
      if (!engine.past.hasMisses) return result;
    }
  };
  for (const [index, { event, atUs }] of arrivals.entries()) {
    engine.add(event);
    held.push(event);
    if (!isTime(index)) continue;
    const toUs = atUs - horizonUs;
    const sealing = supplied(() => engine.past.sealing(toUs));
    supplied(() => sealing.advance(Infinity));
    for (const state of sealing.states) store.set(state.key, state);
    restored = Math.max(restored, engine.past.size);
    engine = new Engine(catalog, { hasPast: true });
    held = held.filter(({ timeUs }) => timeUs > toUs);
    for (const one of held) engine.add(one);
    engine.past.recall([...store.values()].flatMap(({ key, isWaiting }) => (isWaiting ? key : [])));
  }
  const waits = supplied(() => engine.waits()).map(toWaitRow);
  return { rows, waits, restored, states: [...store.values()] };
}
