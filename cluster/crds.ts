/** Applying CRDs directly, which keeps their schemas out of a stack's state. */
import { setTimeout as sleep } from "node:timers/promises";
import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import { CRD_OWNER, GENERATION_ANNOTATION, hasOwner, needsOwner, ownersOf } from "../core/linkerd/crd-record";
import { crdRef } from "../core/linkerd/crds";
import { type Problem, when } from "../core/problems";
import { SECOND } from "../core/time";
import type { Cluster } from "./cluster";

/** Its prefix marks the CRDs as a stack's, so that the next install takes them up. */
const MANAGER = "pulumi-meshwright";
const PATIENCE = 60 * SECOND;

/** Returns once the API server serves each of them. Unless `isRetained`, they go when `CRD_OWNER` does. */
export async function applyCrds(cluster: Cluster, crds: readonly Manifest[], isRetained: boolean): Promise<Problem[]> {
  const owner = isRetained ? undefined : await cluster.getNow(CRD_OWNER);
  if (!isRetained && !owner) {
    const fix = "Run `pulumi up --refresh`, without --target or --exclude.";
    return when(true, describeObject(CRD_OWNER), `is missing from the cluster. ${fix}`);
  }
  const { apiVersion, kind, metadata } = CRD_OWNER;
  const ownerReferences = [{ apiVersion, kind, ...metadata, uid: owner?.metadata.uid, blockOwnerDeletion: true }];
  const outcomes = crds.map(async (crd) => {
    const expected = String((await cluster.get(crd))?.metadata.generation ?? 1);
    const annotations = { ...crd.metadata.annotations, [GENERATION_ANNOTATION]: expected };
    const owned = needsOwner(crd.metadata, isRetained) && { ownerReferences };
    const applied = await cluster.apply({ ...crd, metadata: { ...crd.metadata, annotations, ...owned } }, MANAGER);
    if (applied.metadata.deletionTimestamp)
      return when(true, describeObject(crd), "is being deleted. Wait until it has gone, and update again.");
    const generation = String(applied.metadata.generation);
    if (generation !== expected)
      await cluster.amendMetadata(crd, () => ({ annotations: { [GENERATION_ANNOTATION]: generation } }));
    return [];
  });
  const problems = (await Promise.all(outcomes)).flat();
  return problems.length > 0 ? problems : untilServed(cluster, crds);
}

/** Lets every CRD but those named outlive `CRD_OWNER`. */
export async function releaseCrds(cluster: Cluster, except: readonly string[]): Promise<void> {
  const { apiVersion, kind } = crdRef("");
  for (const crd of await cluster.list(apiVersion, kind, { isBrief: true })) {
    if (!hasOwner(crd) || except.includes(crd.metadata.name)) continue;
    await cluster.amendMetadata(crd, (live) => ({
      ownerReferences: ownersOf(live).filter(({ name }) => name !== CRD_OWNER.metadata.name),
    }));
  }
}

async function untilServed(cluster: Cluster, crds: readonly Manifest[]): Promise<Problem[]> {
  for (const deadline = Date.now() + PATIENCE; ; await sleep(SECOND / 10)) {
    const now = cluster.afresh();
    const answers = await Promise.all(crds.map((crd) => isServed(now, crd)));
    const waiting = crds.filter((_, index) => !answers[index]);
    if (waiting.length > 0 && Date.now() < deadline) continue;
    return waiting.map((crd) => ({
      path: describeObject(crd),
      message: `is applied, and not served. Its conditions say why: kubectl describe crd ${crd.metadata.name}`,
    }));
  }
}

async function isServed(cluster: Cluster, { spec }: Manifest): Promise<boolean> {
  type Spec = { group: string; names: { kind: string }; versions: { name: string; served: boolean }[] };
  const { group, names, versions } = spec as Spec;
  const answers = versions.map(({ name, served }) => !served || cluster.serves(`${group}/${name}`, names.kind));
  return (await Promise.all(answers)).every(Boolean);
}
