// Binds `{name:Type}` in a statement's text, as a server would. The embedded engine can bind them itself, but then takes one
// such statement at a time for the whole process, so that a slow question would hold up the processor.
import type { QueryParameters } from './database.ts';

const PLACEHOLDER = /\{(\w+):([^{}]+)\}/g;

/** The text is gone through once, so a value that looks like a placeholder stays as it is. */
export function bindParameters(query: string, parameters: QueryParameters | undefined): string {
  if (!parameters) return query;
  return query.replace(PLACEHOLDER, (whole, name: string, type: string) =>
    Object.hasOwn(parameters, name) ? `_CAST(${literalOf(parameters[name])}, ${sqlString(type)})` : whole,
  );
}

export function sqlString(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&').replaceAll('\0', '\\0')}'`;
}

function literalOf(value: unknown): string {
  if (typeof value === 'string') return sqlString(value);
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return String(value);
  if (Array.isArray(value)) return `[${value.map(literalOf).join()}]`;
  throw new TypeError(`${String(value)} cannot be a parameter of a statement`);
}
