import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import type { Cluster } from "../../cluster/cluster";
import type { Problem } from "../../core/problems";
import { refusingCreation, secondCreation } from "../guards/replacement";
import { ClusterTarget } from "../targets/cluster/index";
import { collectionFor, FilesTarget } from "../targets/files/index";
import type { Target } from "../targets/target";
import { Gate } from "./gate";
import { peek } from "./inputs";
import { type History, historyOf } from "./state";

const underConstruction = new WeakMap<pulumi.Resource, Scope>();

/** What a component shares with the components that it makes: one target for their objects, and one gate of checks. */
export class Scope {
  readonly target: Target;
  /** What namespaced objects wait for. */
  namespace: pulumi.Resource[] = [];
  /** Whether the owner has `retainOnDelete`, which hands its objects over. */
  readonly retains: boolean;
  /** Whether this is a preview, and the owner depends on resources that it may not have created yet. */
  readonly awaitsDependencies: boolean;
  readonly history: Promise<History>;
  private readonly gate: Gate;
  private installation?: RandomId;
  private keeping?: pulumi.ResourceHookBinding;

  private constructor(
    readonly owner: pulumi.Resource,
    readonly name: string,
    readonly subject: string,
    opts: pulumi.ResourceOptions,
  ) {
    this.retains = opts.retainOnDelete === true;
    // From another language, no dependencies arrive as an empty list.
    this.awaitsDependencies = pulumi.runtime.isDryRun() && [opts.dependsOn ?? []].flat().length > 0;
    this.history = historyOf(owner).catch((error: Error) => {
      this.warn(`The stack's state cannot be read (${error.message}), so renames and removals are not checked.`);
      return { all: [], own: [] };
    });
    this.gate = new Gate(subject);
    const collection = collectionFor(owner);
    this.target = collection ? new FilesTarget(this, collection) : new ClusterTarget(this);
  }

  /** The scope of the parent that is constructing this component, or else a new one. Pair it with `leave`. */
  static enter(component: pulumi.Resource, subject: string, name: string, opts: pulumi.ResourceOptions): Scope {
    const inherited = opts.parent && underConstruction.get(opts.parent);
    const scope = inherited ?? new Scope(component, name, subject, opts);
    underConstruction.set(component, scope);
    return scope;
  }

  /** The owner's leaving closes the gate. A component that names this one as its parent later gets a scope of its own. */
  leave(component: pulumi.Resource): void {
    underConstruction.delete(component);
    if (component !== this.owner) return;
    this.target.seal();
    this.gate.close();
  }

  get passed(): Promise<void> {
    return this.gate.passed;
  }

  check(find: () => Promise<readonly Problem[]>): void {
    this.gate.add(find);
  }

  /** A check that reads the cluster. It is left out where the target gives none. */
  checkCluster(find: (cluster: Cluster) => Promise<readonly Problem[]>): void {
    this.check(async () => {
      const cluster = await this.target.cluster();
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

  /** The options of a resource that must last as long as its name does. It waits until the state has been read. */
  irreplaceable(parent: pulumi.Resource): pulumi.CustomResourceOptions {
    this.keeping ??= refusingCreation(this, (resource) => secondCreation(this, resource));
    const dependsOn = this.history.then((): pulumi.Resource[] => []);
    return { parent, hooks: this.keeping, dependsOn };
  }

  /** The mark of this stack's objects. */
  ownerId(): pulumi.Output<string> {
    this.installation ??= new RandomId(`${this.name}-owner`, { byteLength: 8 }, this.irreplaceable(this.owner));
    return this.installation.hex;
  }

  /** The mark's value. Undefined in the preview of a first update, and for a component that marks nothing. */
  mark(): Promise<string | undefined> {
    return peek(this.installation?.hex);
  }
}
