// A `Source` over HTTP: what the explorer and the CLI ask of a running service.
import type { FastifyInstance } from 'fastify';
import type { Source } from '../../packages/insight/index.ts';
import { ACTION_FILTERS, count, parseQuery, time } from './query.ts';
import { Refusal } from './refusal.ts';

const DEFAULT_LIMIT = 100;
const MOST_ROWS = 10_000;

function limit(value: string): number {
  if (count(value) <= MOST_ROWS) return count(value);
  throw new RangeError(`the most is ${MOST_ROWS}; GET /v1/actions gives every row`);
}

export function answerRoutes(app: FastifyInstance, source: () => Promise<Required<Source>>): void {
  for (const name of ['about', 'waiting', 'rejects'] as const) {
    app.get(`/v1/${name}`, async ({ query }) => {
      parseQuery(query, {});
      return (await source())[name]();
    });
  }

  for (const name of ['slowest', 'briefs', 'spread'] as const) {
    app.get(`/v1/${name}`, async ({ query }) => {
      const { limit: most = DEFAULT_LIMIT, ...filter } = parseQuery(query, { ...ACTION_FILTERS, limit });
      return (await source())[name](filter, most);
    });
  }

  app.get('/v1/summary', async ({ query }) => (await source()).summary(parseQuery(query, ACTION_FILTERS)));

  app.get('/v1/overview', async ({ query }) => {
    const { first, last, ...filter } = parseQuery(query, { ...ACTION_FILTERS, first: time, last: time });
    if (first === undefined || last === undefined)
      throw new Refusal(400, 'give first and last, as /v1/summary has them');
    // Outside the span, the number of columns would have no bound.
    const within = { from: Math.max(first, filter.from ?? first), to: Math.min(last + 1, filter.to ?? Infinity) };
    return (await source()).overview({ ...filter, ...within }, { first_us: first, last_us: last });
  });

  app.get<{ Params: { key: string } }>('/v1/actions/:key', async ({ params }, reply) => {
    const detail = await (await source()).detail(params.key);
    return detail ?? reply.code(404).send({ error: 'no stored action has this key' });
  });
}
