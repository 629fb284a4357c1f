// Makes digests of the stretches that lack one, and deletes those that no longer hold. A digest is a function of
// the rows that it is named after, so any number of processes may do this at once, or none.
import { grainUsFor, sum } from '../insight/index.ts';
import { type Cells, cellsOf } from './cells.ts';
import type { Database } from './database.ts';
import {
  FINGERPRINT,
  MINUTE,
  MINUTE_US,
  type Stretch,
  coverWith,
  minuteOfLatest,
  minuteWithin,
  storedDigests,
  timeWithin,
} from './stretches.ts';

export interface DigestSettings {
  /** A digest is of about this many rows, and fewer are left without one. */
  readonly rowsPerDigest: number;
  /** Only the latest rows get digests, since a query names each one that it uses. */
  readonly mostRows: number;
  /** A stretch that got a row this lately will probably get more. */
  readonly quietSeconds: number;
  /** A deletion rewrites parts, so it is done rarely. */
  readonly sweepEveryMs: number;
}

const DEFAULTS: DigestSettings = {
  rowsPerDigest: 50_000,
  mostRows: 100_000_000,
  quietSeconds: 10,
  sweepEveryMs: 600_000,
};

/** However few rows a gap has, a query reads the granules around it. */
const MOST_SMALL_GAPS = 3;

/** A digest must be one part, so that it is stored whole or not at all. */
const ONE_PART = `max_insert_threads = 1, min_insert_block_size_rows = ${2 ** 40}, min_insert_block_size_bytes = ${2 ** 40}`;

interface Piece extends Stretch {
  readonly rows: number;
  readonly fingerprint: string;
}

export class Digester {
  readonly #database: Database;
  readonly #settings: DigestSettings;
  #sweptAtMs = -Infinity;

  constructor(database: Database, settings?: Partial<DigestSettings>) {
    this.#database = database;
    this.#settings = { ...DEFAULTS, ...settings };
  }

  /** Resolves to the number of stretches that it took on. */
  async catchUp(signal?: AbortSignal): Promise<number> {
    const since = (await minuteOfLatest(this.#database, this.#settings.mostRows)) ?? 0;
    const stored = await storedDigests(this.#database);
    const recent = stored.filter(({ end }) => end > since);
    const { digests, gaps } = await coverWith(this.#database, recent);
    const kept = new Set(digests);
    await this.#sweep(stored.filter((digest) => !kept.has(digest)));

    const pieces = await this.#quietPieces(gaps, since);
    const { rowsPerDigest } = this.#settings;
    const costOf = ({ rows }: Piece): number => Math.max(rows, rowsPerDigest / MOST_SMALL_GAPS);
    let [left, taken] = [sum(pieces, costOf), 0];
    // Stopping short of the smallest lets them grow, or a trickle of actions would get a digest for each minute.
    for (const piece of pieces) {
      if (left < rowsPerDigest || signal?.aborted) break;
      await this.#digest(piece);
      left -= costOf(piece);
      taken++;
    }
    return taken;
  }

  async #sweep(useless: readonly { fingerprint: string }[]): Promise<void> {
    if (useless.length === 0 || performance.now() - this.#sweptAtMs < this.#settings.sweepEveryMs) return;
    const names = useless.map(({ fingerprint }) => fingerprint);
    await this.#database.command(`ALTER TABLE digests DELETE WHERE fingerprint IN (${names.join()})`);
    this.#sweptAtMs = performance.now();
  }

  /** Cuts each gap into even pieces. The largest come first. */
  async #quietPieces(gaps: readonly Stretch[], since: number): Promise<Piece[]> {
    if (gaps.length === 0) return [];
    const { rowsPerDigest, quietSeconds } = this.#settings;
    return this.#database.rows(
      `SELECT min(minute) AS first, max(minute) + 1 AS end, sum(count) AS rows, toString(sum(hash)) AS fingerprint
       FROM (
         SELECT *, roundDown(minute, [${gaps.map(({ first }) => first).join()}]) AS gap,
           sum(count) OVER (PARTITION BY gap) AS in_gap,
           sum(count) OVER (PARTITION BY gap ORDER BY minute) - count AS earlier
         FROM (
           SELECT ${MINUTE} AS minute, count() AS count, ${FINGERPRINT} AS hash, max(stored_at) AS changed_at
           FROM action_versions WHERE ${minuteWithin(gaps)} AND ${MINUTE} >= ${since} GROUP BY minute
         )
       )
       GROUP BY gap, intDiv(earlier * intDiv(in_gap, ${rowsPerDigest}), in_gap)
       HAVING max(changed_at) <= now() - ${quietSeconds} ORDER BY rows DESC, first DESC`,
    );
  }

  #digest(piece: Piece): Promise<void> {
    const { first, end, fingerprint } = piece;
    const grainUs = grainUsFor((end - first) * MINUTE_US);
    const figures = Object.entries(cellsOf(grainUs));
    const rowsOf = ([figure, cells]: [string, Cells]): string =>
      `SELECT '${figure}', all_scopes, scope, type, shelf,
         ${figures.map(([column]) => `${column === figure ? 'groupArray(cell)' : '[]'} AS ${column}`).join()}
       FROM (${selectCells(cells, piece)}) GROUP BY all_scopes, scope, type, shelf`;
    // The fingerprint is taken again, because this statement may run on a replica that is behind.
    return this.#database.insertSelect(
      'digests',
      `first_minute, end_minute, fingerprint, grain_us, figure, all_scopes, scope, type, shelf,
       ${figures.map(([column]) => column).join()}`,
      `SELECT ${first}, ${end}, ${fingerprint}, ${grainUs}, * FROM (${figures.map(rowsOf).join(' UNION ALL ')})
       WHERE (SELECT ${FINGERPRINT} FROM action_versions WHERE ${minuteWithin([piece])}) = ${fingerprint}
       SETTINGS max_threads = 1, ${ONE_PART}`,
    );
  }
}

/** For each type, and again for each type and scope. */
function selectCells({ where, keys, measures, shelf = '0' }: Cells, stretch: Stretch): string {
  const groups = ['type', ...Object.values(keys)].join();
  return `SELECT grouping(scope) AS all_scopes, scope, type, toUInt16(${shelf}) AS shelf,
      tuple(${Object.values({ ...keys, ...measures }).join()}) AS cell
    FROM action_versions FINAL WHERE ${where} AND ${timeWithin([stretch])}
    GROUP BY GROUPING SETS ((${groups}), (${groups}, scope))`;
}
