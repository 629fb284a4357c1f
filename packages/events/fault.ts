/** Why input can be rejected. These are label values, so the set is fixed. */
export const REJECT_REASONS = [
  'empty_record',
  'malformed_json',
  'invalid_unicode',
  'too_large',
  'invalid_event',
  'invalid_time',
  'unknown_type',
  'missing_subject',
  'conflicting_copy',
  'expired',
  // eslint-disable-next-line layout/no-kubernetes -- a released label value
  'audit_without_body',
] as const;

export type RejectReason = (typeof REJECT_REASONS)[number];

/** What is wrong with a piece of input. Returned, not thrown: bad input is ordinary, and the stream goes on. */
export class Fault {
  readonly reason: RejectReason;
  readonly message: string;

  constructor(reason: RejectReason, message: string) {
    this.reason = reason;
    this.message = message;
  }
}

/** A value from the input, short and escaped, for use in a message. */
export function quote(value: unknown): string {
  const text = typeof value === 'object' && value !== null ? 'a list or object' : String(JSON.stringify(value));
  return text.length > 80 ? `${text.slice(0, 79).toWellFormed()}…` : text;
}
