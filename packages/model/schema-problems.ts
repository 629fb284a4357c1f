// Checks a model's shape against the published schema, and rewords ajv's errors to name the fix.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as ajv from 'ajv';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { quote } from '../events/index.ts';
import { schemaPath } from './assets.ts';
import { type Problem, suggest } from './problem.ts';

interface SchemaNode {
  description?: string;
  properties?: Record<string, SchemaNode>;
}

const TYPE_WORDS: Record<string, string> = {
  array: 'a list such as [a, b]',
  object: 'a map of keys to values',
  boolean: 'true or false',
  string: 'text',
  number: 'a number',
};

let validate: ValidateFunction | undefined;

export function findSchemaProblems(value: unknown): Problem[] {
  validate ??= compileSchema();
  if (validate(value)) return [];
  // An `if` error only sums up the errors of its branch.
  return validate.errors!.filter((error) => error.keyword !== 'if').map(toProblem);
}

/** ajv is loaded only here, since the threads of a batch import this package and parse no model. */
function compileSchema(): ValidateFunction {
  const { Ajv } = createRequire(import.meta.url)('ajv') as typeof ajv;
  // Every command waits for this. A test checks the schema itself, and the validator runs too seldom to be worth optimizing.
  const quickly = { meta: false, validateSchema: false, inlineRefs: false, code: { optimize: false } };
  const schema = JSON.parse(readFileSync(schemaPath('model.schema.json'), 'utf8')) as object;
  return new Ajv({ allErrors: true, verbose: true, allowUnionTypes: true, ...quickly }).compile(schema);
}

function toProblem(error: ErrorObject): Problem {
  const path = error.instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  const subject = path.length === 0 ? 'the model' : `"${path.findLast((step) => !/^\d+$/.test(step))}"`;
  const properties = (error.parentSchema as SchemaNode).properties ?? {};

  switch (error.keyword) {
    case 'additionalProperties': {
      const key = error.params.additionalProperty as string;
      return { path: [...path, key], message: `unknown key "${key}"; ${suggest(key, Object.keys(properties))}` };
    }
    case 'required': {
      const key = error.params.missingProperty as string;
      return { path, message: `${subject} needs "${key}". ${properties[key]?.description ?? ''}`.trim() };
    }
    case 'enum': {
      const fix = suggest(String(error.data), error.params.allowedValues as string[]);
      return { path, message: `${subject} cannot be ${quote(error.data)}; ${fix}` };
    }
    case 'type': {
      const expected = [error.params.type as string | string[]].flat().map((type) => TYPE_WORDS[type]);
      return { path, message: `expected ${expected.join(' or ')} for ${subject}, found ${quote(error.data)}` };
    }
    default:
      return { path, message: `${subject} ${error.message}` };
  }
}
