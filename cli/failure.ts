import type { Command } from 'commander';
import { type Issue, messageOf, Refusal } from '../schemas/errors.js';
import { DeliveryError } from '../shared/client/delivery-error.js';
import { oneLine } from './output/text.js';

const fixes: Record<DeliveryError['code'], string> = {
  unavailable: 'Check that the server is running, and BELFRY_URL or --data.',
  unauthorized: "Set BELFRY_TOKEN to the server's token.",
  unexpected: 'BELFRY_URL is the address that "belfry start" prints.',
};

/** A field is called by the option that sets it, since that is what the person typed. */
function describeIssue({ field, message }: Issue, command: Command | undefined): string {
  const name = field.replace(/^(?:data\.)?(?:trigger\.)?/, '');
  const label = command?.options.find((option) => option.attributeName() === name)?.long ?? name;
  return oneLine(label ? `${label}: ${message}` : message);
}

export function describeFailure(error: unknown, command?: Command): string {
  if (error instanceof Refusal) return error.issues.map((issue) => describeIssue(issue, command)).join('\n');
  if (error instanceof DeliveryError) return `${error.message}\n${fixes[error.code]}`;
  return messageOf(error);
}
