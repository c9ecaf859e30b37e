/** Putting an overlay's objects into the cluster. */
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { describeObject, type Manifest, qualifiedName } from "../../../core/kubernetes/manifest";
import { API_SERVICE, CRD, definedKind, kindOf, NAMESPACE, WEBHOOK_CONFIGURATIONS } from "../../../core/overlay/kinds";
import { isKubeSystem } from "../../../core/overlay/naming";
import { type Problem, when } from "../../../core/problems";
import { patchObject, register, requirePatches } from "./register";
import type { Scope } from "../../scope/scope";

/** Kinds that others need come first. Those that make the API server call a workload come last, and so go first. */
const FIRST = [NAMESPACE, CRD];
const LAST = [...WEBHOOK_CONFIGURATIONS, API_SERVICE];

function rank(object: Manifest): number {
  const kind = kindOf(object);
  return FIRST.includes(kind) ? 0 : kind === "ServiceAccount" ? 1 : LAST.includes(kind) ? 3 : 2;
}

/** The provider has a class for every kind of the core group, and takes no other under `v1`. */
export function unknownCoreKinds(objects: readonly Manifest[]): Problem[] {
  return objects.flatMap((object) =>
    when(
      object.apiVersion === "v1" && !Object.hasOwn(k8s.core.v1, object.kind),
      describeObject(object),
      "v1 has no such kind. Correct its kind or apiVersion.",
    ),
  );
}

/** Registers objects, each after what it cannot be created without. */
export class Deployer {
  private readonly all: pulumi.Resource[] = [];
  private readonly prerequisites = new Map<string, pulumi.Resource[]>();

  constructor(
    private readonly scope: Scope,
    private readonly parent: pulumi.Resource,
    private readonly name: string,
  ) {}

  deploy(objects: readonly Manifest[]): void {
    for (const object of objects.toSorted((a, b) => rank(a) - rank(b))) {
      const kind = kindOf(object);
      // The type already tells kinds apart.
      const name = `${this.name}:${qualifiedName(object)}`;
      const opts = { parent: this.parent, dependsOn: this.needsOf(object) };
      if (isKubeSystem(object)) {
        requirePatches(this.scope);
        patchObject(this.scope, name, patchOf(object), opts);
      } else if (this.scope.collected) {
        this.scope.collected.push(object);
      } else {
        const resources = register(this.scope, object.kind, name, object, opts);
        if (!LAST.includes(kind)) this.all.push(...resources);
        this.prerequisites.set(definedKind(object) ?? `${kind} ${qualifiedName(object)}`, resources);
      }
    }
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

/** Only labels and annotations. An empty map is left out, because two managers would conflict over it. */
function patchOf({ apiVersion, kind, metadata: { name, labels, annotations } }: Manifest): Manifest {
  const maps = Object.entries({ labels, annotations }).filter(([, map]) => Object.keys(map ?? {}).length > 0);
  return { apiVersion, kind, metadata: { name, ...Object.fromEntries(maps) } };
}
