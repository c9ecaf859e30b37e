/** What a guard is, and what it may go by. */
import { ClusterError, type ClusterReader } from "../cluster/cluster";
import type { Connection } from "../cluster/kubeconfig";
import type { ArgPath } from "../core/args/paths";
import type { Problem } from "../core/problems";
import type { History } from "../core/state";
import type { Declarations, Kind } from "./declarations";
import type { Exception } from "./exceptions";

/** One reason to refuse an update. A guard only judges: it registers nothing, and writes nothing. */
export interface Guard<K extends Kind = Kind> {
  readonly name: string;
  /** The guard's line in the manual. */
  readonly refuses: string;
  /** The guard runs once for each declaration of this kind. */
  readonly about: K;
  /** The args that the guard goes by. It is undecided while one of them is unknown. */
  reads?(declared: Declarations[K]): readonly ArgPath[];
  /** A guard that cannot see lets `Unseen` pass through, or throws it. */
  judge(declared: Declarations[K], evidence: Evidence): Promise<readonly Finding[]>;
}

/** A problem refuses the update. A warning is for what does no harm if the update goes ahead. */
export type Finding = Problem | { readonly warning: string };

export function warnIf(isDue: unknown, warning: string): Finding[] {
  return isDue ? [{ warning }] : [];
}

export interface ProviderSettings extends Connection {
  readonly enableServerSideApply?: string;
  readonly renderYamlToDirectory?: string;
}

/** Each method reads only when it is called, and throws `Unseen` if it cannot. */
export interface Evidence {
  readonly now: Date;
  readonly isPreview: boolean;
  /** The outermost component, whose parts share one verdict. */
  readonly component: Declarations["component"];
  isUnknown(arg: ArgPath): boolean;
  /** What the component and its parts declare. */
  declared<K extends Kind>(kind: K): Declarations[K][];
  /** What the program's other components have declared so far. */
  declaredByOthers<K extends Kind>(kind: K): (Declarations[K] & { readonly hasSameProvider: boolean })[];
  state(): Promise<History>;
  cluster(): Promise<ClusterReader>;
  /** The same, or for an export the cluster of `rotation.observe`, whose objects are Flux's. */
  running(): Promise<ClusterReader>;
  provider(): Promise<ProviderSettings>;
  /** The value of the owner annotation on the component's objects. Undefined before its first update. */
  ownerId(): Promise<string | undefined>;
}

/** Evidence that cannot be had. The message completes a sentence that `path` begins. */
export class Unseen extends Error {
  constructor(
    readonly path: string,
    message: string,
    readonly exception?: Exception,
  ) {
    super(message);
  }

  /** Undefined for an error that has another cause. */
  static from(error: unknown): Unseen | undefined {
    if (!(error instanceof ClusterError)) return error instanceof Unseen ? error : undefined;
    const fix = "Check the kubeconfig, the context and your permissions.";
    return new Unseen("cluster", `cannot be read, so no change is known to be safe: ${error.message}. ${fix}`);
  }
}

/** For evidence whose absence makes a verdict no milder, and for wiring, which the guards hold back. */
export function ifSeen<T>(evidence: Promise<T>): Promise<T | undefined> {
  return evidence.catch((error: unknown) => (Unseen.from(error) ? undefined : Promise.reject(error)));
}

/** A value that is undefined in a preview which does not know it yet. */
export function known<T>(path: string, value: T | undefined): T {
  if (value === undefined) throw new Unseen(path, "is not known yet.");
  return value;
}

/** For problems that another resource may put right. A preview does not create what the component waits for. */
export function unlessOnItsWay(
  { isPreview, component }: Evidence,
  problems: Problem[],
  waits = component.hasDependencies,
): Problem[] {
  if (!isPreview || !waits || !problems[0]) return problems;
  const [{ path, message }, ...others] = problems as [Problem];
  const rest = others.map((other: Problem) => `\n${other.path}: ${other.message}`).join("");
  throw new Unseen(path, `${message}${rest}\nWhat the component depends on may still put this right.`);
}

/** The cluster in which the mesh runs. Undefined for an export that observes none, where a guard goes by the state. */
export function runningIfAny(evidence: Evidence): Promise<ClusterReader | undefined> {
  return evidence
    .running()
    .catch((error: unknown) => (Unseen.from(error)?.exception === "export" ? undefined : Promise.reject(error)));
}
