import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import type { Cluster } from "../../cluster/cluster";
import type { Survey } from "../../cluster/survey";
import type { ObjectRef } from "../../core/kubernetes/manifest";
import type { History } from "../../core/state";
import type { Declarations, Kind } from "../../guards/declarations";
import { type Evidence, ifSeen, Unseen } from "../../guards/guard";
import type { Declared } from "../../guards/verdict";
import { forEngine } from "../run/engine";
import { Run } from "../run/run";
import type { Target } from "../targets/target";
import type { Applied } from "./applied";
import { Gate, problemsIn } from "./gate";
import { peek } from "./inputs";
import { Marks } from "./marks";
import { kubernetesProviderOf, Sources } from "./sources";
import { makeWrites, type Write } from "./writes";

/** What an outermost component shares with its parts. */
export class Scope {
  readonly run = Run.current();
  readonly name: string;
  readonly gate = new Gate(this);
  readonly evidence: Evidence;
  /** For wiring. It is empty under mocks, and in a preview that cannot read the state. Such an update is refused. */
  readonly history: Promise<History>;
  readonly sources: Sources;
  target!: Target;
  marks = new Marks();
  /** The Outputs among the args, by path. */
  outputArgs: Readonly<Record<string, unknown>> = {};
  /** What namespaced objects wait for. */
  namespace: pulumi.Resource[] = [];
  /** The objects that the component owns in a cluster, and their resources. An overlay's are not among them. */
  readonly objects: ObjectRef[] = [];
  readonly resources: pulumi.Input<pulumi.Resource[]>[] = [];
  readonly writes: Write[] = [];
  readonly applied: (() => Promise<Applied>)[] = [];
  survey?: Promise<Survey>;
  private ownerRecord?: RandomId;
  private guarding?: pulumi.ResourceHook[];

  constructor(
    readonly owner: pulumi.Resource,
    readonly subject: string,
    readonly component: Declarations["component"],
  ) {
    const { run, gate } = this;
    const sources = (this.sources = new Sources(run, owner, component.isExport));
    const own = { provider: kubernetesProviderOf(owner), declarations: gate.declarations };
    this.name = component.name;
    run.members.push(own);
    gate.declare("component", component);
    this.evidence = {
      component,
      now: new Date(),
      isPreview: pulumi.runtime.isDryRun(),
      isUnknown: (arg) => this.marks.isUnknown(arg),
      declared: (kind) => ofKind(own.declarations, kind),
      declaredByOthers: (kind) =>
        // Under mocks, one run may hold the programs of many tests.
        (run.surroundings ? run.members.filter((member) => member !== own) : []).flatMap(({ provider, declarations }) =>
          ofKind(declarations, kind).map((one) => ({ ...one, hasSameProvider: provider === own.provider })),
        ),
      state: () => sources.state(),
      cluster: () => sources.cluster(),
      running: () => sources.running(ofKind(own.declarations, "trust")[0]?.settings.rotation.observe),
      provider: () => sources.provider(),
      ownerId: () => peek(this.ownerRecord?.hex),
    };
    this.history = sources.state().catch(async (error: unknown) => {
      const goesOn = error instanceof Unseen && (error.exception || this.evidence.isPreview);
      if (!goesOn) await gate.refuse(problemsIn(error));
      return { all: [], own: [] };
    });
  }

  /** For wiring. Undefined where the guards have no cluster either. */
  cluster(): Promise<Cluster | undefined> {
    return ifSeen(this.sources.cluster());
  }

  /** Nothing can be declared after this. */
  close(): void {
    this.gate.close(() => makeWrites(this));
  }

  /** The options of a resource that must last as long as its name does. */
  irreplaceable(parent: pulumi.Resource): pulumi.CustomResourceOptions {
    this.guarding ??= this.gate.hook(({ name, type }) => this.gate.judgeCreation({ name, type }), true);
    // The resource waits for the state to be read, so that the state cannot show it as made already.
    const dependsOn = this.history.then((): pulumi.Resource[] => []);
    return forEngine({ parent, dependsOn, hooks: { beforeCreate: this.guarding } });
  }

  /** What tells the component's objects from those of any other. */
  ownerId(): pulumi.Output<string> {
    this.ownerRecord ??= new RandomId(`${this.name}-owner`, { byteLength: 8 }, this.irreplaceable(this.owner));
    return this.ownerRecord.hex;
  }
}

function ofKind<K extends Kind>(declarations: readonly Declared[], kind: K): Declarations[K][] {
  return declarations.filter(([one]) => one === kind).map(([, declared]) => declared as Declarations[K]);
}
