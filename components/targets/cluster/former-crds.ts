/**
 * In state formats 1 and 2, each CRD is a resource below a chart. Dropping it could delete the CRD with all its objects.
 * Reading it under the same name instead makes the engine give it up, and the next update forgets it without a change.
 */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Manifest } from "../../../core/kubernetes/manifest";
import { objectOf } from "../../../core/state";
import { ifSeen } from "../../../guards/guard";
import { peek } from "../../scope/inputs";
import type { Scope } from "../../scope/scope";
import type { Placement } from "../target";

/** The chart stays as an empty parent, since its removal would be a change, and one that `protect` forbids. */
class FormerChart extends pulumi.ComponentResource {
  readonly isReleased: Promise<boolean>;

  constructor({ name, parent }: Placement, release: (parent: pulumi.Resource) => Promise<boolean>) {
    super("kubernetes:helm.sh/v4:Chart", name, {}, { parent });
    this.isReleased = release(this);
    this.registerOutputs({ isReleased: this.isReleased });
  }
}

/** For the moment after the CRDs have been applied. True if the state still held any. */
export async function releaseFormerCrds(scope: Scope, at: Placement): Promise<boolean> {
  const { own } = await scope.history;
  const saved = own.find(({ suffix, type }) => scope.name + suffix === at.name && type.endsWith(":Chart"));
  if (!saved) return false;
  const children = own.filter(({ suffix }) => (scope.name + suffix).startsWith(`${at.name}:`));
  const crds = saved.outputs.isReleased ? [] : children.flatMap(objectOf);
  const cluster = (await scope.cluster())?.afresh();
  async function release(crd: Manifest, parent: pulumi.Resource): Promise<boolean> {
    // A read fails if the object has gone.
    const isThere = cluster?.get(crd).then(Boolean);
    if (isThere && (await (scope.evidence.isPreview ? ifSeen(isThere) : isThere)) === false) return false;
    const { name } = crd.metadata;
    await peek(k8s.apiextensions.v1.CustomResourceDefinition.get(`${at.name}:${name}`, name, { parent }).urn);
    return true;
  }
  const all = async (parent: pulumi.Resource): Promise<boolean> =>
    (await Promise.all(crds.map((crd) => release(crd, parent)))).every(Boolean);
  await new FormerChart(at, all).isReleased;
  return crds.length > 0;
}
