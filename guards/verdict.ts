/** From the guards' verdicts to what becomes of a run. */
import { InputError, type Problem } from "../core/problems";
import type { Declarations, Kind } from "./declarations";
import { EXCEPTIONS } from "./exceptions";
import { type Evidence, type Finding, type Guard, Unseen, warnIf } from "./guard";
import { GUARDS } from "./index";

export type Declared = { [K in Kind]: readonly [K, Declarations[K]] }[Kind];
export type Verdict = { readonly findings: readonly Finding[] } | { readonly undecided: Unseen };

export interface Outcome {
  /** The run is refused if there are any. */
  readonly problems: Problem[];
  readonly warnings: string[];
  /** For a preview: each thing that could not be seen, with the guards that it leaves undecided. */
  readonly undecided: string[];
}

export async function verdictOf(guard: Guard, declared: Declarations[Kind], evidence: Evidence): Promise<Verdict> {
  try {
    const unknown = guard.reads?.(declared).find((arg) => evidence.isUnknown(arg));
    if (unknown) throw new Unseen(unknown, "is not known yet.");
    return { findings: await guard.judge(declared, evidence) };
  } catch (error) {
    if (error instanceof InputError) return { findings: error.problems };
    const undecided = Unseen.from(error);
    if (!undecided) throw error;
    return { undecided };
  }
}

/** Runs every guard on each declaration of its kind. */
export async function outcomeOf(declarations: readonly Declared[], evidence: Evidence): Promise<Outcome> {
  const verdicts = await Promise.all(
    declarations.flatMap(([kind, declared]) =>
      GUARDS.filter(({ about }) => about === kind).map(async (guard) => ({
        guard,
        verdict: await verdictOf(guard, declared, evidence),
      })),
    ),
  );
  const findings: Finding[] = [];
  // One fault of a source is reported once, whatever each guard was reading.
  const undecided = new Map<string, { cause: Unseen; names: Set<string> }>();
  for (const { guard, verdict } of verdicts) {
    if ("findings" in verdict) findings.push(...verdict.findings);
    else if (verdict.undecided.exception) {
      const { path, message, exception } = verdict.undecided;
      findings.push(...warnIf(EXCEPTIONS[exception].warns, `${path}: ${message}`));
    } else {
      const entry = undecided.get(verdict.undecided.path) ?? { cause: verdict.undecided, names: new Set() };
      undecided.set(entry.cause.path, { ...entry, names: entry.names.add(guard.name) });
    }
  }
  const causes = [...undecided.values()].map(({ cause: { path, message }, names }) => ({ path, message, names }));
  if (!evidence.isPreview) findings.push(...causes.splice(0).map(({ path, message }) => ({ path, message })));
  const distinct = [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
  return {
    problems: distinct.filter((finding) => "path" in finding),
    warnings: distinct.flatMap((finding) => ("warning" in finding ? finding.warning : [])),
    undecided: causes.map(({ path, message, names }) => `${path}: ${message} (${[...names].join(", ")})`),
  };
}
