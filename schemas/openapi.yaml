openapi: 3.1.0
info:
  title: Precursor
  version: 0.1.0
  description: A POST needs the write token and a GET the read token, where those are set. Durations are microseconds.
  license: { name: Apache-2.0, identifier: Apache-2.0 }
servers: [{ url: 'http://127.0.0.1:9480' }]
security: [{}, { token: [] }]
paths:
  /v1/events:
    post:
      summary: Send CloudEvents, in structured or binary mode.
      description: One event, an array, or one on each line, plain or gzip. event.schema.json describes an event.
      requestBody:
        required: true
        content:
          application/cloudevents+json: { schema: { type: object } }
          application/cloudevents-batch+json: { schema: { type: array, items: { type: object } } }
          application/x-ndjson: {}
      responses:
        '202': { $ref: '#/components/responses/Receipt' }
        '400': { $ref: '#/components/responses/Receipt' }
        default: { $ref: '#/components/responses/Error' }
  /v1/kubernetes/audit:
    post: &audit
      summary: An API server's audit webhook.
      requestBody:
        {
          required: true,
          content: { application/json: { schema: { type: object, description: An audit.k8s.io EventList or Event. } } },
        }
      responses:
        '200': { $ref: '#/components/responses/Receipt' }
        '400': { $ref: '#/components/responses/Receipt' }
        default: { $ref: '#/components/responses/Error' }
  /v1/kubernetes/audit/{cluster}:
    parameters:
      [
        {
          name: cluster,
          in: path,
          required: true,
          description: It goes before every scope and source.,
          schema: { type: string },
        },
      ]
    post: *audit
  /v1/actions:
    parameters: &filters
      - $ref: '#/components/parameters/model'
      - $ref: '#/components/parameters/type'
      - $ref: '#/components/parameters/scope'
      - $ref: '#/components/parameters/source'
      - $ref: '#/components/parameters/id'
      - $ref: '#/components/parameters/status'
      - $ref: '#/components/parameters/last_client_write'
      - $ref: '#/components/parameters/last_process_start'
      - $ref: '#/components/parameters/contention'
      - $ref: '#/components/parameters/delayed'
      - $ref: '#/components/parameters/from'
      - $ref: '#/components/parameters/to'
      - $ref: '#/components/parameters/min_latency'
      - $ref: '#/components/parameters/max_latency'
      - $ref: '#/components/parameters/write'
      - $ref: '#/components/parameters/name'
      - $ref: '#/components/parameters/q'
    get:
      summary: Every action that passes the filters, oldest first, streamed.
      parameters:
        - { name: format, in: query, schema: { enum: [ndjson, csv], default: ndjson } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1 } }
      responses:
        '200':
          description: A Row on each line. If the store fails on the way, the connection is cut.
          content: { application/x-ndjson: {}, text/csv: {} }
        default: { $ref: '#/components/responses/Error' }
  /v1/actions/{key}:
    get:
      summary: One action, with its raw events and the spread of its write.
      parameters:
        - { name: key, in: path, required: true, description: The trace_id of an exemplar., schema: { type: string } }
      responses:
        '200':
          description: The action.
          content: { application/json: { schema: { $ref: '#/components/schemas/Detail' } } }
        default: { $ref: '#/components/responses/Error' }
  /v1/slowest:
    parameters: *filters
    get:
      summary: The slowest actions.
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 100 } }
      responses:
        '200':
          description: Slowest first.
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Row' } } } }
        default: { $ref: '#/components/responses/Error' }
  /v1/briefs:
    parameters: *filters
    get:
      summary: The slowest actions, with only what a list shows. It is quicker than /v1/slowest.
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 100 } }
      responses:
        '200':
          description: Slowest first.
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Brief' } } } }
        default: { $ref: '#/components/responses/Error' }
  /v1/summary:
    parameters: *filters
    get:
      summary: Counts and percentiles.
      responses:
        '200':
          description: One for each type of action.
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Summary' } } } }
        default: { $ref: '#/components/responses/Error' }
  /v1/overview:
    parameters: *filters
    get:
      summary: The heat map, the matrix, the arrows and the restarts.
      parameters:
        - { name: first, in: query, required: true, description: The first_us of a summary., schema: { type: string } }
        - { name: last, in: query, required: true, description: The last_us of a summary., schema: { type: string } }
      responses:
        '200':
          description: Of the complete actions.
          content: { application/json: { schema: { $ref: '#/components/schemas/Overview' } } }
        default: { $ref: '#/components/responses/Error' }
  /v1/spread:
    parameters: *filters
    get:
      summary: The client writes that took longest to spread.
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 100 } }
      responses:
        '200':
          description: Slowest first.
          content: { application/json: { schema: { type: array, items: { $ref: '#/components/schemas/Spread' } } } }
        default: { $ref: '#/components/responses/Error' }
  /v1/waiting:
    get:
      summary: What was asked for and has not happened.
      responses:
        '200':
          description: Counts by step, and the longest waits.
          content: { application/json: { schema: { $ref: '#/components/schemas/Waiting' } } }
        default: { $ref: '#/components/responses/Error' }
  /v1/rejects:
    get:
      summary: Input that could not be used.
      responses:
        '200':
          description: Counts by reason, and the latest hundred.
          content: { application/json: { schema: { $ref: '#/components/schemas/Rejects' } } }
        default: { $ref: '#/components/responses/Error' }
  /v1/about:
    get:
      summary: The models in use, and the service's clock.
      responses:
        '200':
          description: The models have their defaults filled in.
          content: { application/json: { schema: { $ref: '#/components/schemas/About' } } }
        default: { $ref: '#/components/responses/Error' }
  /metrics:
    get:
      summary: Metrics for Prometheus.
      responses:
        '200':
          description: OpenMetrics, if it is asked for, has exemplars.
          content: { text/plain: {}, application/openmetrics-text: {} }
        default: { $ref: '#/components/responses/Error' }
  /:
    get:
      summary: The explorer.
      responses:
        '200':
          description: One page.
          content: { text/html: {} }
        default: { $ref: '#/components/responses/Error' }
  /-/healthy:
    get:
      summary: Whether the process is alive.
      security: []
      responses: { '200': { description: It is. } }
  /-/ready:
    get:
      summary: Whether its components work. Only readers see the messages.
      security: []
      parameters:
        [
          {
            name: q,
            in: query,
            description: 'Any of kafka, clickhouse, model and processor, with commas.',
            schema: { type: string },
          },
        ]
      responses:
        '200':
          {
            description: They do.,
            content: &readiness { application/json: { schema: { $ref: '#/components/schemas/Readiness' } } },
          }
        '503': { description: One does not., content: *readiness }
        default: { $ref: '#/components/responses/Error' }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    model: { name: model, in: query, description: 'The model.', schema: { type: string } }
    type: { name: type, in: query, description: 'The type of action.', schema: { type: string } }
    scope: { name: scope, in: query, description: 'The scope.', schema: { type: string } }
    source: { name: source, in: query, description: 'The process that acted.', schema: { type: string } }
    id: { name: id, in: query, description: "The action's id.", schema: { type: string } }
    status:
      { name: status, in: query, description: 'complete, incomplete, unprompted or repeat.', schema: { type: string } }
    last_client_write: { name: last_client_write, in: query, description: 'The label.', schema: { type: string } }
    last_process_start: { name: last_process_start, in: query, description: 'The label.', schema: { type: string } }
    contention: { name: contention, in: query, description: 'true or false.', schema: { type: string } }
    delayed:
      {
        name: delayed,
        in: query,
        description: 'Whether it has a downtime delay, true or false.',
        schema: { type: string },
      }
    from:
      {
        name: from,
        in: query,
        description: 'At or after this time, as RFC 3339 or since the epoch.',
        schema: { type: string },
      }
    to: { name: to, in: query, description: 'Before this time.', schema: { type: string } }
    min_latency:
      { name: min_latency, in: query, description: 'At least this long, as in 250ms.', schema: { type: string } }
    max_latency: { name: max_latency, in: query, description: 'Less than this long.', schema: { type: string } }
    write: { name: write, in: query, description: 'The id of its last client write.', schema: { type: string } }
    name: { name: name, in: query, description: 'A whole value of its data.', schema: { type: string } }
    q: { name: q, in: query, description: 'The beginning of a value of its data.', schema: { type: string } }
  responses:
    Receipt:
      description: All of it is durable, the rejects too. The status is 400 if nothing could be used. Do not send it again.
      content: { application/json: { schema: { $ref: '#/components/schemas/Receipt' } } }
    Error:
      description: >-
        Nothing was acknowledged. 400 is a wrong parameter, 401 a wrong token, 403 another origin or an unknown host
        name, 404 no such thing, and 413 too large. 429 and 503 have Retry-After, and are worth another try.
      content:
        { application/json: { schema: { type: object, required: [error], properties: { error: { type: string } } } } }
  schemas:
    Receipt:
      type: object
      required: [accepted, rejected]
      properties:
        accepted: { type: integer }
        rejected: { type: array, items: { type: object, required: [line, reason, message] } }
    Reference:
      type: object
      required: [id, source, time]
      properties:
        id: { type: string }
        source: { type: string }
        time: { type: string }
        label: { type: string }
        type: { type: string }
    Row:
      type: object
      description: docs/semantics.md defines the fields.
      required: [id, source, type, scope, time, status, model, data]
      properties:
        id: { type: string }
        source: { type: string }
        type: { type: string }
        scope: { type: string }
        time: { type: string }
        model: { type: string }
        last_client_write_type: { type: string }
        path_origin: { type: string }
        status: { enum: [complete, incomplete, unprompted, repeat] }
        data: { type: object }
        missing: { type: array, items: { type: string } }
        contention: { type: boolean }
        latency_us: { type: integer }
        oldest_unserved_us: { type: integer }
        downtime_delay_us: { type: integer }
        last_client_write: { $ref: '#/components/schemas/Reference' }
        oldest_unserved_write: { $ref: '#/components/schemas/Reference' }
        last_process_start: { oneOf: [{ $ref: '#/components/schemas/Reference' }, { type: 'null' }] }
        freed_by: { oneOf: [{ $ref: '#/components/schemas/Reference' }, { type: 'null' }] }
        other_causes: { type: array, items: { $ref: '#/components/schemas/Reference' } }
        path: { type: array, items: { type: object, required: [type, id, source, us, down_us, blocked_us] } }
    Detail:
      type: object
      required: [row, events, spread]
      properties:
        row: { $ref: '#/components/schemas/Row' }
        spread: { type: array, items: { $ref: '#/components/schemas/Spread' } }
        events: { type: array, items: { type: object } }
    Summary:
      type: object
      required: [type, complete, p50_us, first_us, last_us]
      properties:
        type: { type: string }
        complete: { type: integer }
        incomplete: { type: integer }
        unprompted: { type: integer }
        repeat: { type: integer }
        p50_us: { type: integer }
        p95_us: { type: integer }
        p99_us: { type: integer }
        max_us: { type: integer }
        max_oldest_unserved_us: { type: integer }
        us: { type: integer }
        down_us: { type: integer }
        blocked_us: { type: integer }
        first_us: { type: integer }
        last_us: { type: integer }
    Overview:
      type: object
      required: [column_us, heat, matrix, arrows, restarts]
      properties:
        column_us: { type: integer }
        heat: { type: array, items: { type: object } }
        matrix: { type: array, items: { type: object } }
        arrows: { type: array, items: { type: object } }
        restarts: { type: array, items: { type: object } }
    Brief:
      type: object
      required: [id, source, time, type, scope, status, data]
      properties:
        id: { type: string }
        source: { type: string }
        time: { type: string }
        type: { type: string }
        scope: { type: string }
        status: { type: string }
        data: { type: object }
        measured:
          description: If it is complete.
          type: object
          required: [latency_us, oldest_unserved_us, down_us, blocked_us, last_client_write]
    Spread:
      type: object
      required: [write, type, actions, p50_us, p99_us, all_us]
      properties:
        write: { $ref: '#/components/schemas/Reference' }
        type: { type: string }
        actions: { type: integer }
        p50_us: { type: integer }
        p99_us: { type: integer }
        all_us: { type: integer }
    Waiting:
      type: object
      required: [steps, scopes, longest]
      properties:
        scopes: { type: array, items: { type: object, required: [model, action, scope, count, since_us] } }
        steps: { type: array, items: { type: object, required: [model, action, count, since_us] } }
        longest:
          { type: array, items: { type: object, required: [model, action, scope, after, data, asked, first_asked] } }
    Rejects:
      type: object
      required: [counts, latest]
      properties:
        counts: { type: array, items: { type: object } }
        latest: { type: array, items: { type: object } }
    About:
      type: object
      required: [models, now_us, live]
      properties:
        models: { type: array, items: { type: object } }
        now_us: { type: integer }
        recent_us: { type: integer }
        live: { type: boolean }
    Readiness:
      type: object
      required: [ready, components]
      properties:
        ready: { type: boolean }
        components: { type: object, additionalProperties: { type: object, required: [healthy] } }
