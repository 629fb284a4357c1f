import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { loadModel, parseModel } from '../../packages/built-in/index.ts';
import { DOWNTIME, LATENCY, modelSeries } from '../../packages/metrics/index.ts';
import { Catalog, findWarnings, toMermaid } from '../../packages/model/index.ts';

const GOOD = `name: m
events:
  asked: { kind: client_write, label: ask }
  done:
    kind: action
    by: worker
    subject: [k]
    after:
      - { event: asked, match: [k] }
`;

test.each([
  [
    'an unknown type',
    ['event: asked', 'event: aksed'],
    /^m\.yaml:9:\d+: unknown type "aksed"; did you mean "asked"\?$/,
  ],
  ['a misspelt key', ['subject', 'subjcet'], /m\.yaml:7:5: .*"subjcet".*did you mean "subject"/],
  ['a misspelt kind', ['kind: action', 'kind: actoin'], /m\.yaml:5:5: .*did you mean "action"/],
  ['a cycle', ['event: asked', 'event: done'], /m\.yaml:9:\d+: the arrows form a cycle \(done after done\)/],
  ['a missing key', [', label: ask', ''], /m\.yaml:3:3: .*"label"/],
  ['a tab', ['    by:', '\tby:'], /m\.yaml:6:1: Tabs/],
  ['a duration with no unit', ['events:', 'clock_skew: 2\nevents:'], /m\.yaml:2:1: .*try 2s/],
  ['buckets out of order', ['events:', 'buckets: [2s, 1s]\nevents:'], /m\.yaml:2:15: .*ascending/],
  [
    'a global action after a scoped type',
    ['by: worker', 'by: worker\n    global: true'],
    /m\.yaml:10:\d+: .*global: true/,
  ],
  [
    'an unknown end',
    ['label: ask', 'label: ask, ended_by: [{ event: gone, match: [k] }]'],
    /m\.yaml:3:\d+: unknown type "gone"/,
  ],
  ['a list match on a required arrow', ['[k] }', '[k], where: { a: b } }'], /m\.yaml:9:\d+: "where" needs an optional/],
  [
    'a match through a cause with no field',
    ['[k] }', '[k], through: { event: asked, match: [k] } }'],
    /m\.yaml:9:\d+: "through" needs "where"/,
  ],
  ['a window with no unit', ['[k] }', '[k], optional: true, within: 5 }'], /m\.yaml:9:\d+: .*try 5s/],
  [
    'an unknown spender',
    ['[k] }', '[k], spent_by: [{ event: don, match: [k] }] }'],
    /m\.yaml:9:\d+: unknown type "don"; did you mean "done"/,
  ],
])('%s is refused with its file, line and fix', (_, [from, to], message) => {
  expect(() => parseModel(GOOD.replace(from, to), 'm.yaml')).toThrow(message);
});

test('a model saved on Windows loads', () => {
  expect(parseModel(`\uFEFF${GOOD.replaceAll('\n', '\r\n')}`, 'm.yaml')).toEqual(parseModel(GOOD, 'm.yaml'));
});

test('the series of KOS follow from its arrows', () => {
  const series = modelSeries(loadModel('kos'));
  const count = (action) =>
    [LATENCY, DOWNTIME].map(
      (family) => series.filter(({ metric, labels }) => metric === family && labels.action === action).length,
    );
  const actions = ['subnet.validated', 'address.assigned', 'na.local_implemented', 'na.remote_implemented'];
  expect(actions.map(count)).toEqual([
    [2, 1],
    [4, 4],
    [2, 6],
    [4, 16],
  ]);
});

test('a rename that can have no effect is a warning, and the built-in models have none', () => {
  const model = parseModel(GOOD.replace('match: [k]', 'match: [k], rename: { aks: x }'), 'm.yaml');
  expect([...findWarnings(model)]).toEqual([expect.stringContaining('did you mean "ask"')]);
  expect(['kos', 'kubernetes'].flatMap((name) => [...findWarnings(loadModel(name))])).toEqual([]);
});

test('two models cannot share a type', () => {
  const models = [GOOD, GOOD.replace('name: m', 'name: n')].map((text) => parseModel(text, 'm.yaml'));
  expect(() => new Catalog(models)).toThrow('"asked" is in both');
});

test('the graph has each type and arrow', () => {
  expect(toMermaid(parseModel(GOOD, 'm.yaml'))).toBe(
    'flowchart LR\n  t0(["asked"])\n  t1["done<br/>by worker"]\n  t0 -->|"latest (k)"| t1\n',
  );
});

test('the schema of a model is valid JSON Schema, which loading a model takes on trust', () => {
  const ajv = new Ajv();
  ajv.validateSchema(JSON.parse(readFileSync('schemas/model.schema.json', 'utf8')));
  expect(ajv.errors).toBeNull();
});
