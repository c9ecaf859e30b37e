import * as pulumi from "@pulumi/pulumi";
import type { Manifest, ObjectRef } from "../../../core/kubernetes/manifest";
import { ADOPTED_ANNOTATION, FORCE, isMadeBy, OWNER_ANNOTATION, RETAINED } from "../../../core/kubernetes/ownership";
import { isLinkObject } from "../../../core/linkerd/link";
import { TLS_LAYOUT } from "../../../core/linkerd/names";
import type { WebhookConfiguration } from "../../../core/linkerd/webhooks";
import type { Problem } from "../../../core/problems";
import { peek } from "../../scope/inputs";
import type { Scope } from "../../scope/scope";
import { annotated, type DataObject, encodedData, type ObjectSpec } from "../objects";
import type { Adjust, Charts, Delivery, ExtensionChart, Placement, Target } from "../target";
import { handOverBeforeImport, handOverFields, importing, whenLive } from "./adoption";
import { installControlPlane } from "./control-plane";
import { installCrds } from "./crds";
import { installExtension } from "./extension";
import { deployManifests } from "./manifests";
import { unprovenEntries } from "./proof";
import { register } from "./register";
import { takingBackFromCertManager } from "./taking-back";

/** Puts objects into the provider's cluster, as resources. */
export class ClusterTarget implements Target {
  private hooks?: Record<"judging" | "proving" | "handingOver", pulumi.ResourceHook[]>;

  constructor(private readonly scope: Scope) {}

  own(object: ObjectSpec, at: Placement, adjust?: Adjust): pulumi.Resource[] {
    const { scope } = this;
    scope.gate.declare("object", { object, adopt: at.adopt === true, ifTaken: at.ifTaken });
    const transforms = adjust ? [whenLive(scope, object, adjust)] : [];
    // Pulumi cannot replace what it imports, so a link's objects are made anew.
    const imports = at.adopt && !isLinkObject(object);
    // An adopted namespace outlives its extension, and still has the owner ID when that comes back.
    if (imports || object.kind === "Namespace") transforms.push(importing(scope, object));
    if (imports && object.kind === "Secret") handOverBeforeImport(scope, object);
    const annotations = { [OWNER_ANNOTATION]: scope.ownerId(), ...FORCE, ...(scope.component.retains && RETAINED) };
    const resources = register(scope, object.kind, annotated(object, annotations), { ...this.guarded(at), transforms });
    scope.objects.push(object);
    scope.resources.push(resources);
    return resources;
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
    const metadata = { ...identity, labels };
    // An adopted Secret keeps its type, which cannot change. Linkerd reads only the keys.
    const holder = this.own({ ...empty, metadata, ...required }, { ...at, ignoreChanges: ["data", "type"] });
    this.scope.gate.declare("data", { object });
    this.scope.gate.declare("patch", {});
    if (!data) return holder;

    const { apiVersion, kind } = object;
    const fields = { apiVersion, kind, metadata: { ...identity, annotations }, data: encodedData(object) };
    // Retained, so that the data goes only with the object: it stays while cert-manager takes over.
    const retained = { force: true, retainOnDelete: true };
    const name = `${at.name}-data`;
    const takingBack = kind === "Secret" && takingBackFromCertManager(this.scope, fields);
    const shows = { data: fields.data, metadata: { annotations } };
    return this.patch(fields, { name, parent: at.parent, dependsOn: holder, shows, ...retained, ...takingBack });
  }

  ownNamespace(object: ObjectSpec, at: Placement): pulumi.Resource[] {
    const adopted = { annotations: { [ADOPTED_ANNOTATION]: "true" }, opts: { retainOnDelete: true } };
    return this.own(object, at, async (live) =>
      isMadeBy(live, await this.scope.evidence.ownerId()) ? undefined : adopted,
    );
  }

  patch(fields: ObjectSpec, at: Placement): pulumi.Resource[] {
    const resources = register(this.scope, `${fields.kind}Patch`, at.force ? annotated(fields, FORCE) : fields, at);
    this.scope.resources.push(resources);
    return resources;
  }

  annotate(object: ObjectRef, annotations: Record<string, pulumi.Input<string>>, at: Placement): void {
    this.patch(annotated({ ...object }, annotations), { ...at, force: true, retainOnDelete: true });
  }

  installCharts(charts: Charts, given: Placement): void {
    const at = this.guarded(given);
    this.scope.gate.declare("patch", {});
    const crds = installCrds(this.scope, charts, at);
    const { dependsOn } = pulumi.mergeOptions({ dependsOn: crds }, at);
    installControlPlane(this.scope, charts, { ...at, dependsOn });
  }

  installExtension(chart: ExtensionChart, at: Placement): void {
    this.scope.gate.declare("patch", {});
    installExtension(this.scope, chart, this.guarded(at));
  }

  deliver(objects: readonly Manifest[], settings: Delivery, at: Placement): Promise<Manifest[]> {
    // An overlay's webhooks are not the mesh's, and it shares its objects' fields with other managers.
    return deployManifests(this.scope, objects, settings, { ...at, hooks: { beforeCreate: this.ownHooks().judging } });
  }

  private guarded(at: Placement): Placement {
    const { judging, proving, handingOver } = this.ownHooks();
    const { beforeCreate = [], beforeUpdate = [] } = at.hooks ?? {};
    const hooks = {
      beforeCreate: [...judging, ...proving, ...beforeCreate],
      beforeUpdate: [...proving, ...handingOver, ...beforeUpdate],
    };
    return { ...at, hooks };
  }

  private ownHooks(): NonNullable<typeof this.hooks> {
    const { scope } = this;
    const onObject = (
      act: (object: ObjectSpec, name: string, type: string) => Promise<Problem[]>,
      onDryRun = false,
    ): pulumi.ResourceHook[] =>
      scope.gate.hook(async ({ name, type, newInputs }) => {
        const object = (await peek(newInputs)) as ObjectSpec | undefined;
        return object?.metadata ? act(object, name, type) : [];
      }, onDryRun);
    return (this.hooks ??= {
      judging: onObject((object, name, type) => scope.gate.judgeCreation({ name, type, object }), true),
      proving: onObject(async (object) =>
        object.webhooks ? unprovenEntries(scope, object as WebhookConfiguration) : [],
      ),
      handingOver: onObject((object) => handOverFields(scope, object)),
    });
  }
}
