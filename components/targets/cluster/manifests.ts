/** Putting an overlay's objects into the cluster. */
import * as pulumi from "@pulumi/pulumi";
import { type Manifest, qualifiedName } from "../../../core/kubernetes/manifest";
import { isRetained, RETAINED } from "../../../core/kubernetes/ownership";
import { definedKind, kindOf, NAMESPACE } from "../../../core/overlay/kinds";
import { isKubeSystem } from "../../../core/overlay/naming";
import { inOrderOfCreation, LAST, patchOf } from "../../../core/overlay/order";
import { valueAt } from "../../../core/overlay/paths";
import { type Predecessors, predecessors, suffixOf } from "../../../core/overlay/succession";
import { ifSeen } from "../../../guards/guard";
import { unserved } from "../../../guards/overlay-kinds";
import { hostsMesh } from "../../../guards/overlay-ownership";
import type { Scope } from "../../scope/scope";
import { annotated, type ObjectSpec } from "../objects";
import type { Delivery, Placement } from "../target";
import { whenLive } from "./adoption";
import { register } from "./register";

export function deployManifests(
  scope: Scope,
  objects: readonly Manifest[],
  settings: Delivery,
  at: Placement,
): Promise<Manifest[]> {
  const isOptional = (object: Manifest): boolean =>
    !isKubeSystem(object) && !!settings.skipIfNotServed?.includes(kindOf(object));
  const before = scope.history.then(({ own }) => predecessors(own, objects));
  const deployer = new Deployer(scope, at, before);
  deployer.deploy(objects.filter((object) => !isOptional(object)));

  scope.gate.declare("overlay", { objects, skipIfNotServed: objects.filter(isOptional).map(kindOf) });
  return ifSeen(scope.sources.cluster().then((cluster) => unserved(cluster, objects))).then(async (absent = []) => {
    const delivered = objects.filter((object) => !absent.includes(object));
    deployer.deploy(delivered.filter(isOptional));
    return scope.gate.passed.then(() => delivered);
  });
}

/** Lets an object's resource succeed the one that had the object before. */
function succeeding(before: Promise<Predecessors>, object: Manifest): pulumi.ResourceTransform {
  return async ({ props, opts }) => {
    const urn = (await before).get(object)?.urn;
    return urn ? { props, opts: { ...opts, aliases: [...(opts.aliases ?? []), urn] } } : undefined;
  };
}

const SKIP_AWAIT = "pulumi.com/skipAwait";

/** A headless Service has nothing to wait for, and the provider's wait could record a copy from before the update. */
function unawaited(object: Manifest): ObjectSpec {
  const isHeadless = kindOf(object) === "Service" && valueAt(object, "spec", "clusterIP") === "None";
  return isHeadless ? annotated(object, { [SKIP_AWAIT]: object.metadata.annotations?.[SKIP_AWAIT] ?? "true" }) : object;
}

/** Registers objects, each after what it cannot be created without. */
class Deployer {
  private readonly all: pulumi.Resource[] = [];
  private readonly prerequisites = new Map<string, pulumi.Resource[]>();

  constructor(
    private readonly scope: Scope,
    private readonly at: Placement,
    private readonly before: Promise<Predecessors>,
  ) {}

  deploy(objects: readonly Manifest[]): void {
    for (const object of inOrderOfCreation(objects)) {
      const kind = kindOf(object);
      const at = { ...this.at, name: this.at.name + suffixOf(object), dependsOn: this.needsOf(object) };
      if (isKubeSystem(object)) {
        this.scope.gate.declare("patch", {});
        this.scope.target.patch(patchOf(object), { ...at, hooks: undefined });
      } else {
        const transforms = [succeeding(this.before, object), ...this.sparing(object)];
        const kept = this.scope.component.retains ? annotated(unawaited(object), RETAINED) : unawaited(object);
        const resources = register(this.scope, object.kind, kept, { ...at, transforms });
        if (!LAST.includes(kind)) this.all.push(...resources);
        this.prerequisites.set(definedKind(object) ?? `${kind} ${qualifiedName(object)}`, resources);
      }
    }
  }

  /** The namespace that a mesh is in outlives the overlay, and the next one takes it up again. */
  private sparing(object: Manifest): pulumi.ResourceTransform[] {
    const { scope } = this;
    if (kindOf(object) !== NAMESPACE) return [];
    const hosts = (): Promise<boolean> => hostsMesh(object.metadata.name, scope.evidence);
    const retaining: pulumi.ResourceTransform = async ({ props, opts }) =>
      (await (scope.evidence.isPreview ? ifSeen(hosts()) : hosts()))
        ? { props: annotated(props as ObjectSpec, RETAINED), opts: { ...opts, retainOnDelete: true } }
        : undefined;
    return [
      retaining,
      whenLive(scope, object, (live) => (isRetained(live) ? { opts: { import: live.metadata.name } } : undefined)),
    ];
  }

  private needsOf(object: Manifest): pulumi.Resource[] {
    const kind = kindOf(object);
    if (LAST.includes(kind)) return [...this.all];
    const { namespace } = object.metadata;
    // A controller retries a pod whose account is missing. Nothing retries a bare one.
    const account = kind === "Pod" && (object.spec as { serviceAccountName?: string } | undefined)?.serviceAccountName;
    const accounts = account ? [`ServiceAccount ${qualifiedName({ metadata: { name: account, namespace } })}`] : [];
    return [kind, `${NAMESPACE} ${namespace}`, ...accounts].flatMap((key) => this.prerequisites.get(key) ?? []);
  }
}
