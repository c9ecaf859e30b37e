import { markAsRunError } from "./sdk-internals";

/** One thing wrong with the user's input. The message gives the value and the fix, and never key material. */
export interface Problem {
  /** Where the problem is: an arg such as `issuer.certPem`, an object, or a file and line. */
  readonly path: string;
  /** What is wrong, and how to put it right. */
  readonly message: string;
}

/** A problem as a schema's rule gives it. Users get only the `Problem`. */
export interface RuleProblem extends Problem {
  /** The value is wrong whatever the other args are. */
  readonly isOwnFault?: boolean;
}

/** Input that was refused, with everything that is wrong with it. */
export class InputError extends Error {
  constructor(
    /** What was refused, as the message names it. */
    readonly subject: string,
    /** Everything that is wrong. The message lists the same. */
    readonly problems: readonly Problem[],
  ) {
    const lines = problems.map(({ path, message }) => `  - ${path}: ${message.replaceAll("\n", "\n      ")}`);
    super([`${subject}: ${count(problems.length, "problem")}`, ...lines].join("\n"));
    this.name = "InputError";
    markAsRunError(this);
  }
}

/** The function that a component calls under mocks to tell them of a refusal. */
export const REPORT_REFUSAL = "linkerd:index:reportRefusal";

/** Throws the problems, if there are any. */
export function refuse(subject: string, problems: readonly Problem[]): void {
  if (problems.length > 0) throw new InputError(subject, problems);
}

/** The problem if `broken` is truthy, as a list to spread. */
export function when(broken: unknown, path: string, message: string): Problem[] {
  return broken ? [{ path, message }] : [];
}

/** The same problems, seen from an enclosing object. */
export function under<P extends Problem>(prefix: string, problems: readonly P[]): P[] {
  return problems.map((problem) => ({ ...problem, path: [prefix, problem.path].filter(Boolean).join(".") }));
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

const LONGEST_QUOTE = 80;

/** A user's value as it may appear in a message: short, escaped, and never anything that could be a key. */
export function quote(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (typeof value === "object" && value !== null) return "an object";
  if (typeof value !== "string") return String(value);
  const couldBeKey = value.length > LONGEST_QUOTE || /-----|[A-Za-z0-9+/]{40}/.test(value);
  return couldBeKey ? `text of ${value.length} characters` : JSON.stringify(value);
}
