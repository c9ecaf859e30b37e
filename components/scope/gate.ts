import * as pulumi from "@pulumi/pulumi";
import { InputError, type Problem, when } from "../../core/problems";
import type { Declarations, Kind } from "../../guards/declarations";
import { type Evidence, Unseen } from "../../guards/guard";
import { type Declared, outcomeOf } from "../../guards/verdict";
import { refuseUpdate, stopInHook } from "../run/refusal";
import type { Run } from "../run/run";

/** The component that a gate belongs to. */
export interface Gated {
  readonly run: Run;
  readonly owner: pulumi.Resource;
  readonly name: string;
  /** The component, as messages name it. */
  readonly subject: string;
  readonly evidence: Evidence;
  readonly marks: { redacted(message: string): string };
}

/** Every change waits for the guards' verdict. So an unsafe update changes nothing, also under `--skip-preview`. */
export class Gate {
  /** Rejects with every problem found. Nothing that is declared may wait for it. */
  readonly passed: Promise<void>;
  readonly declarations: Declared[] = [];
  /** True once a refusal has been set aside, since the run changes nothing anyway. `passed` then resolves. */
  isVoid = false;
  private isClosed = false;
  private refusal?: Promise<void>;
  private readonly unknown: string[] = [];
  private settle!: (verdict: Promise<void>) => void;

  constructor(private readonly of: Gated) {
    this.passed = new Promise((resolve) => (this.settle = resolve));
  }

  declare<K extends Kind>(kind: K, declared: Declarations[K]): void {
    if (this.isClosed) throw new Error(`${this.of.subject} declared a ${kind} too late for its guards.`);
    this.declarations.push([kind, declared] as unknown as Declared);
  }

  /** Runs the guards. `last` runs once they have passed, and may still refuse. */
  close(last: () => Promise<readonly Problem[]>): void {
    this.isClosed = true;
    this.settle(this.judge(last));
  }

  /** A value that resolves only once the guards have passed. */
  after<T>(value: pulumi.Input<T>): pulumi.Output<T> {
    const verdict = this.passed.then(() => (this.isVoid ? pulumi.unknown : true));
    return pulumi.all([value, verdict]).apply(([passed]) => passed as T);
  }

  /** For a problem that shows apart from the guards. Only the first refusal is shown. */
  async refuse(problems: readonly Problem[]): Promise<void> {
    if (problems.length === 0) return this.refusal;
    const { run, owner, name } = this.of;
    await (this.refusal ??= refuseUpdate(run, owner, name, this.errorOf(problems)));
    this.isVoid = true;
  }

  /** A hook that runs `find` when the engine is about to act on a resource, and stops the run if it finds a problem. */
  hook(
    find: (resource: pulumi.ResourceHookArgs) => Promise<readonly Problem[]>,
    onDryRun = false,
  ): pulumi.ResourceHook[] {
    const { run } = this.of;
    return run.hook(async (resource) => {
      const problems = await find(resource)
        .catch(problemsIn)
        .catch((error: Error) => stopInHook(run, error));
      if (problems.length > 0) await stopInHook(run, this.errorOf(problems));
    }, onDryRun);
  }

  /** For a hook. A preview has warned already of what it cannot see. */
  async judgeCreation(creation: Declarations["creation"]): Promise<Problem[]> {
    return (await outcomeOf([["creation", creation]], this.of.evidence)).problems;
  }

  private async findProblems(): Promise<Problem[]> {
    const { problems, warnings, undecided } = await outcomeOf(this.declarations, this.of.evidence);
    for (const warning of warnings) this.warn(warning);
    const { unknown } = this;
    const lines = [
      ...(unknown.length > 0 ? [`Not known yet: ${unknown.join("; ")}.`] : []),
      ...(undecided.length > 0 ? ["This preview cannot decide the guards in brackets:"] : []),
      ...undecided.map((line) => `  - ${line.replaceAll("\n", "\n    ")}`),
    ];
    if (lines.length > 0 && problems.length === 0)
      this.warn([...lines, "The update checks all that depends on it, before any change."].join("\n"));
    return problems;
  }

  /** Notes a value that this preview does not know, for the one warning about all that it cannot see. */
  noteUnknown(what: string): void {
    this.unknown.push(what);
  }

  warn(message: string): void {
    void pulumi.log.warn(this.of.marks.redacted(message), this.of.owner);
  }

  private async judge(last: () => Promise<readonly Problem[]>): Promise<void> {
    await this.refuse(await this.findProblems());
    if (this.of.run.stoppedBy) throw this.of.run.stoppedBy;
    if (!this.isVoid) await this.refuse(await last().catch(problemsIn));
  }

  private errorOf(problems: readonly Problem[]): InputError {
    const redacted = problems.map(({ path, message }) => ({ path, message: this.of.marks.redacted(message) }));
    return new InputError(this.of.subject, redacted);
  }
}

/** What a refusal or a missing piece of evidence has to say. Any other error is thrown again. */
export function problemsIn(error: unknown): readonly Problem[] {
  if (error instanceof InputError) return error.problems;
  const unseen = Unseen.from(error);
  if (!unseen) throw error;
  return when(true, unseen.path, unseen.message);
}
