/** By nearest rank, so the result is always a value that was seen. `sorted` is ascending and not empty. */
export function percentile(sorted: ArrayLike<number>, percent: number): number {
  return sorted[rankOf(percent, sorted.length) - 1]!;
}

/** From 1. */
export function rankOf(percent: number, count: number): number {
  // 99.9 is not exact, and a product that should be whole must not come out a hair above.
  return Math.max(1, Math.ceil((percent * count * (1 - 1e-13)) / 100));
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Groups by any key that can be written as JSON. */
export function groupsOf<T>(items: Iterable<T>, keyOf: (item: T) => unknown): [T, ...T[]][] {
  return [...groupBy(items, (item) => JSON.stringify(keyOf(item))).values()] as [T, ...T[]][];
}

export function sum<T>(items: readonly T[], valueOf: (item: T) => number): number {
  return items.reduce((total, item) => total + valueOf(item), 0);
}

export function greatest<T>(items: readonly T[], valueOf: (item: T) => number): number | undefined {
  return items.length > 0 ? items.reduce((most, item) => Math.max(most, valueOf(item)), -Infinity) : undefined;
}

/** By code unit, so that no order depends on a locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
