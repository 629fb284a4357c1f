// For items that are too many to hold at once. Node 20 has no helpers on iterators.
const PAGE_SIZE = 500;

/** It can be gone through as often as `items` can. */
export function those<T, Kept extends T>(items: Iterable<T>, test: (item: T) => item is Kept): Iterable<Kept>;
export function those<T>(items: Iterable<T>, test: (item: T) => boolean): Iterable<T>;
export function those<T>(items: Iterable<T>, test: (item: T) => boolean): Iterable<T> {
  return {
    *[Symbol.iterator]() {
      for (const item of items) if (test(item)) yield item;
    },
  };
}

export function* inPages<T>(items: Iterable<T>, size = PAGE_SIZE): Generator<T[]> {
  let page: T[] = [];
  for (const item of items) {
    if (page.push(item) < size) continue;
    yield page;
    page = [];
  }
  if (page.length > 0) yield page;
}

export function firstOf<T>(items: Iterable<T>, count: number): T[] {
  const [page = []] = count > 0 ? inPages(items, count) : [];
  return page;
}

export function countOf(items: Iterable<unknown>): number {
  let count = 0;
  for (const page of inPages(items)) count += page.length;
  return count;
}

/** Like `groupBy`, but it keeps a tally for each group in place of its items. */
export class Tallies<T> {
  readonly #byKey = new Map<string, T>();

  of(key: string, first: () => T): T {
    return this.#byKey.get(key) ?? this.#byKey.set(key, first()).get(key)!;
  }

  /** In the order in which the groups began. */
  get all(): T[] {
    return [...this.#byKey.values()];
  }
}
