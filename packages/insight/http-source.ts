import type { Row } from '../engine/index.ts';
import type { Waiting } from '../metrics/index.ts';
import { type ActionFilter, toQuery } from './filter.ts';
import type { About, Brief, Detail, Overview, Rejects, Source, Span, Spread, Summary } from './source.ts';

export class ServiceError extends Error {
  /** Undefined if there was no answer. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

/** A running service, through its HTTP API. */
export class HttpSource implements Source {
  readonly #base: URL;
  readonly #headers: Readonly<Record<string, string>>;

  constructor(url: string, headers: Readonly<Record<string, string>> = {}) {
    const { origin, pathname } = new URL(url);
    this.#base = new URL(pathname.replace(/\/*$/, '/v1/'), origin);
    this.#headers = headers;
  }

  about(): Promise<About> {
    return this.#json('about');
  }

  summary(filter: ActionFilter): Promise<Summary[]> {
    return this.#json('summary', toQuery(filter));
  }

  overview(filter: ActionFilter, { first_us, last_us }: Span): Promise<Overview> {
    return this.#json('overview', { ...toQuery(filter), first: String(first_us), last: String(last_us) });
  }

  slowest(filter: ActionFilter, limit: number): Promise<Row[]> {
    return this.#json('slowest', { ...toQuery(filter), limit: String(limit) });
  }

  briefs(filter: ActionFilter, limit: number): Promise<Brief[]> {
    return this.#json('briefs', { ...toQuery(filter), limit: String(limit) });
  }

  async *actions(filter: ActionFilter): AsyncIterable<Row[]> {
    const reader = (await this.#get('actions', toQuery(filter))).body!.pipeThrough(new TextDecoderStream()).getReader();
    const read = (): ReturnType<typeof reader.read> =>
      reader.read().catch(() => {
        throw new ServiceError(`${this.#base.origin}: the answer was cut off; the service's log says why`);
      });
    for (let rest = '', piece = await read(); !piece.done; piece = await read()) {
      const lines = (rest + piece.value).split('\n');
      rest = lines.pop()!;
      yield lines.map((line) => JSON.parse(line) as Row);
    }
  }

  detail(key: string): Promise<Detail | undefined> {
    return this.#json<Detail>(`actions/${encodeURIComponent(key)}`).catch((error: unknown) => {
      if (error instanceof ServiceError && error.status === 404) return undefined;
      throw error;
    });
  }

  spread(filter: ActionFilter, limit: number): Promise<Spread[]> {
    return this.#json('spread', { ...toQuery(filter), limit: String(limit) });
  }

  waiting(): Promise<Waiting> {
    return this.#json('waiting');
  }

  rejects(): Promise<Rejects> {
    return this.#json('rejects');
  }

  async #json<T>(path: string, query: Record<string, string> = {}): Promise<T> {
    const response = await this.#get(path, query);
    return response.json().catch(() => {
      throw new ServiceError(`${this.#base.origin}: that is not Precursor`, response.status);
    }) as Promise<T>;
  }

  async #get(path: string, query: Record<string, string>): Promise<Response> {
    const url = new URL(`${path}?${new URLSearchParams(query).toString()}`, this.#base);
    const response = await fetch(url, { headers: this.#headers, redirect: 'error' }).catch((error: Error) => {
      throw new ServiceError(`${url.origin}: ${(error.cause as Error | undefined)?.message ?? error.message}`);
    });
    if (response.ok) return response;
    const { error = 'that is not Precursor' } = (await response.json().catch(() => ({}))) as { error?: string };
    throw new ServiceError(`${url.origin}: status ${response.status}: ${error}`, response.status);
  }
}
