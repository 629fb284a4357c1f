import type { Database } from '../clickhouse/index.ts';
import {
  type ActionFilter,
  type Breakdown,
  type Group,
  dimensionSql,
  parametersOf,
  whereActions,
} from '../query/index.ts';
import { quantileLevel } from '../statistics/index.ts';
import { currentFor } from './current.ts';

export async function readBreakdown(
  database: Database,
  filter: ActionFilter,
  by: string,
  limit: number,
): Promise<Breakdown> {
  const current = await currentFor(database, filter);
  const rows = await database.rows<Group & { all: number }>(
    `SELECT ${dimensionSql(by, '{by:String}')} AS value, count() AS actions,
       quantileExact(${quantileLevel(50)})(latency_us) AS p50_us, quantileExact(${quantileLevel(95)})(latency_us) AS p95_us,
       max(latency_us) AS max_us, count() OVER () AS all
     FROM ${current(`status = 'complete' AND ${whereActions(filter)}`)}
     GROUP BY value ORDER BY p95_us DESC, value LIMIT ${limit}`,
    { ...parametersOf(filter), by },
  );
  return { values: rows[0]?.all ?? 0, groups: rows.map(({ all, ...group }) => group) };
}
