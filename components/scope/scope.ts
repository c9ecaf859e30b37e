import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import { type Cluster, ClusterError } from "../../cluster/cluster";
import { LiveCluster } from "../../cluster/live";
import { RecordedCluster } from "../../cluster/recorded";
import type { Manifest } from "../../core/kubernetes/manifest";
import { OWNER_ANNOTATION } from "../../core/kubernetes/ownership";
import { type Problem, refuse } from "../../core/problems";
import { peek } from "./inputs";
import { kubernetesProviderOf, onRealEngine, providerSettingsOf } from "./provider";
import { below, objectOf, recordedResources } from "./state";

/** A Kubernetes object whose fields may be Outputs. */
export interface ObjectSpec {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Record<string, string>;
    readonly annotations?: Record<string, pulumi.Input<string>>;
  };
  readonly [field: string]: unknown;
}

/** Objects, and promises of more. A promise rejects if a component's checks fail. */
export type Collection = (ObjectSpec | Promise<ObjectSpec[]>)[];

const collections = new WeakMap<pulumi.ProviderResource, Collection>();

/**
 * Takes a provider offline: the objects that our components would create under it go into the returned list, whole,
 * and no cluster is read. The list is complete once their constructors have returned.
 */
export function collectObjects(provider: pulumi.ProviderResource): Collection {
  const objects: Collection = [];
  collections.set(provider, objects);
  return objects;
}

export const READ_FROM_STATE = "MESHWRIGHT_READ_FROM_STATE";

const underConstruction = new WeakMap<pulumi.Resource, Scope>();

/**
 * What a component shares with the components that it makes: one view of the cluster, and one gate. Each adds its
 * checks while it is constructed, and no Kubernetes object is registered until all of them have passed. So bad input
 * or an unsafe step changes nothing, also under `--skip-preview`.
 */
export class Scope {
  /** Where objects go in place of the cluster; see `collectObjects`. */
  readonly collected: Collection | undefined;
  /** Rejects with every problem found. A check must never wait for it. */
  readonly passed: Promise<void>;
  /** What namespaced objects wait for. */
  namespace: pulumi.Resource[] = [];

  private readonly checks: (() => Promise<readonly Problem[]>)[] = [];
  private connection?: Promise<Cluster | undefined>;
  private installation?: RandomId;

  private constructor(
    readonly owner: pulumi.Resource,
    private readonly name: string,
    private readonly subject: string,
    /** Whether this is a preview, and the owner depends on resources that it may not have created yet. */
    readonly awaitsDependencies: boolean,
  ) {
    const provider = kubernetesProviderOf(owner);
    this.collected = provider && collections.get(provider);
    // Constructors run to their end before this continues, so every check has been added by then.
    this.passed = Promise.resolve().then(() => this.runChecks());
    this.collected?.push(this.passed.then(() => []));
  }

  /** The scope of the parent that is constructing this component, or else a new one. Pair it with `leave`. */
  static enter(component: pulumi.Resource, subject: string, name: string, opts: pulumi.ResourceOptions): Scope {
    const inherited = opts.parent && underConstruction.get(opts.parent);
    // From another language, no dependencies arrive as an empty list.
    const hasDependencies = [opts.dependsOn ?? []].flat().length > 0;
    const scope = inherited ?? new Scope(component, name, subject, pulumi.runtime.isDryRun() && hasDependencies);
    underConstruction.set(component, scope);
    return scope;
  }

  /** From here on, a component that names this one as its parent is the user's, and gets a scope of its own. */
  leave(component: pulumi.Resource): void {
    underConstruction.delete(component);
  }

  check(find: () => Promise<readonly Problem[]>): void {
    this.checks.push(find);
  }

  /** A check that reads the cluster. It is left out where `cluster` gives none. */
  checkCluster(find: (cluster: Cluster) => Promise<readonly Problem[]>): void {
    this.check(async () => {
      const cluster = await this.cluster();
      return cluster ? find(cluster) : [];
    });
  }

  /** A value that resolves only once the checks have passed. */
  after(value: pulumi.Input<string>): pulumi.Output<string> {
    return pulumi.all([value, this.passed.then(() => true)]).apply(([passed]) => passed);
  }

  warn(message: string): void {
    void pulumi.log.warn(message, this.owner);
  }

  /** The mark of this stack's objects. It is unknown only in the preview of a first update. */
  ownerId(): pulumi.Output<string> {
    this.installation ??= new RandomId(`${this.name}-owner`, { byteLength: 8 }, { parent: this.owner });
    return this.installation.hex;
  }

  /** Whether a live object bears this stack's mark. */
  async owns(live: Manifest): Promise<boolean> {
    const mark = await peek(this.installation?.hex);
    return mark !== undefined && live.metadata.annotations?.[OWNER_ANNOTATION] === mark;
  }

  /** Undefined under mocks, when objects are collected, and in a preview that comes before its cluster. */
  cluster(): Promise<Cluster | undefined> {
    return (this.connection ??= this.connect());
  }

  private async connect(): Promise<Cluster | undefined> {
    if (!onRealEngine() || this.collected) return undefined;
    if (["1", "true"].includes(process.env[READ_FROM_STATE] ?? "")) return this.recorded();
    // The owner is registered after its dependencies, which may be what makes the cluster reachable.
    const [settings] = await Promise.all([providerSettingsOf(this.owner), peek(this.owner.urn)]);
    const unchecked = "so this preview could not look for existing objects or unsafe rotation steps. The update will.";
    if (!settings) {
      this.warn(`The provider's cluster is not known yet, ${unchecked}`);
      return undefined;
    }
    try {
      return await LiveCluster.connect(settings);
    } catch (error) {
      const deployed = (await peek(this.installation?.hex)) !== undefined;
      if (!(error instanceof ClusterError) || deployed || !pulumi.runtime.isDryRun()) throw error;
      this.warn(`The cluster cannot be read (${error.message}), ${unchecked}`);
      return undefined;
    }
  }

  /** The last resort for a cluster that only the provider can reach. */
  private async recorded(): Promise<Cluster> {
    const objects = below(await recordedResources(), (await peek(this.owner.urn))!).flatMap(objectOf);
    if (objects.length === 0) throw new ClusterError(`${READ_FROM_STATE} cannot stand in for a first update`);
    this.warn(`${READ_FROM_STATE} is set, so the state stands in for the cluster, and no root can change.`);
    return new RecordedCluster(objects);
  }

  private async runChecks(): Promise<void> {
    let unreadable: ClusterError | undefined;
    const found = await Promise.all(
      this.checks.map((find) =>
        find().catch((error: unknown) => {
          if (!(error instanceof ClusterError)) throw error;
          unreadable ??= error;
          return [];
        }),
      ),
    );
    const problems = [...new Map(found.flat().map((problem) => [problem.path + problem.message, problem])).values()];
    if (unreadable) {
      const fix = `Check the kubeconfig, the context and your permissions. To renew a deployed mesh meanwhile, set ${READ_FROM_STATE}=1.`;
      problems.push({
        path: "cluster",
        message: `cannot be read, so no change is known to be safe: ${unreadable.message}. ${fix}`,
      });
    }
    refuse(this.subject, problems);
  }
}
