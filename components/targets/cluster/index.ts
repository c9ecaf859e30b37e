import * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../../../cluster/cluster";
import type { Manifest } from "../../../core/kubernetes/manifest";
import { ADOPTED_ANNOTATION, FORCE, OWNER_ANNOTATION } from "../../../core/kubernetes/ownership";
import { TLS_LAYOUT } from "../../../core/linkerd/names";
import { Scope } from "../../scope/scope";
import { annotated, type DataObject, encodedData, type ObjectSpec } from "../objects";
import type { Adjust, Charts, Delivery, Placement, Target } from "../target";
import { bearsMark, claim, whenLive } from "./adoption";
import { connect, patchProblems } from "./connect";
import { installControlPlane } from "./control-plane";
import { installCrds } from "./crds";
import { deployManifests } from "./manifests";
import { register } from "./register";

/** Puts objects into the provider's cluster, as resources. */
export class ClusterTarget implements Target {
  readonly isCluster = true;
  private connection?: Promise<Cluster | undefined>;

  constructor(private readonly scope: Scope) {}

  cluster(): Promise<Cluster | undefined> {
    return (this.connection ??= connect(this.scope));
  }

  own(object: ObjectSpec, at: Placement, adjust?: Adjust): pulumi.Resource[] {
    const { scope } = this;
    const transforms = [...(adjust ? [whenLive(scope, object, adjust)] : []), ...claim(scope, object, at.adopt)];
    return register(scope, object.kind, annotated(object, FORCE), { ...at, transforms });
  }

  /**
   * The provider would delete and recreate the object for new data, unless the caller's provider says otherwise. So an
   * empty resource owns the object, and a patch carries the data.
   */
  ownData(object: DataObject, at: Placement): pulumi.Resource[] {
    const { data, ...empty } = object;
    const { annotations, labels, ...identity } = object.metadata;
    const required = object.type === TLS_LAYOUT.type && {
      data: { [TLS_LAYOUT.certificate]: "", [TLS_LAYOUT.key]: "" },
    };
    const metadata = { ...identity, labels, annotations: { [OWNER_ANNOTATION]: this.scope.ownerId() } };
    // An adopted Secret keeps its type, which cannot change. Linkerd reads only the keys.
    const holder = this.own({ ...empty, metadata, ...required }, { ...at, ignoreChanges: ["data", "type"] });
    if (!data) return holder;

    const { apiVersion, kind } = object;
    const fields = { apiVersion, kind, metadata: { ...identity, annotations }, data: encodedData(object) };
    // Retained, so that the data goes only with the object: it stays while cert-manager takes over.
    const retained = { force: true, retainOnDelete: true };
    return this.patch(fields, { name: `${at.name}-data`, parent: at.parent, dependsOn: holder, ...retained });
  }

  ownNamespace(given: ObjectSpec, at: Placement): pulumi.Resource[] {
    const object = annotated(given, { [OWNER_ANNOTATION]: this.scope.ownerId(), ...FORCE });
    const adopted = { props: annotated(object, { [ADOPTED_ANNOTATION]: "true" }), opts: { retainOnDelete: true } };
    return this.own(object, at, async (live) => ((await this.madeNamespace(live)) ? undefined : adopted));
  }

  async madeNamespace(live: Manifest): Promise<boolean> {
    return (await bearsMark(this.scope, live)) && !live.metadata.annotations?.[ADOPTED_ANNOTATION];
  }

  patch(fields: ObjectSpec, at: Placement): pulumi.Resource[] {
    return register(this.scope, `${fields.kind}Patch`, at.force ? annotated(fields, FORCE) : fields, at);
  }

  requirePatches(): void {
    this.scope.check(() => patchProblems(this.scope.owner));
  }

  installCharts(charts: Charts, at: Placement): void {
    this.requirePatches();
    const crds = installCrds(this.scope, charts, { ...at, name: `${at.name}-crds` });
    const { dependsOn } = pulumi.mergeOptions({ dependsOn: crds }, at);
    installControlPlane(this.scope, charts, { ...at, dependsOn });
  }

  deliver(objects: readonly Manifest[], settings: Delivery, at: Placement): Promise<Manifest[]> {
    return deployManifests(this.scope, objects, settings, at);
  }
}
