/** Linkerd's CRDs. Their schemas would be three quarters of the state, so one record stands for them, and its hook applies them. */
import * as pulumi from "@pulumi/pulumi";
import { applyCrds, releaseCrds } from "../../../cluster/crds";
import { isSameObject } from "../../../core/kubernetes/manifest";
import { SOURCE_ARGS } from "../../../core/linkerd/chart-source";
import * as records from "../../../core/linkerd/crd-record";
import { crdRef, GATEWAY_CRDS, SERVICE_PROFILES } from "../../../core/linkerd/crds";
import { count, when } from "../../../core/problems";
import { objectOf } from "../../../core/state";
import { type CrdPlan, planCrds } from "../../../guards/crd-plan";
import { ifSeen } from "../../../guards/guard";
import { onRealEngine } from "../../run/engine";
import { LEFT_OUT, peek } from "../../scope/inputs";
import { keepRecord } from "../../scope/record";
import type { Scope } from "../../scope/scope";
import type { Charts, Placement } from "../target";
import { releaseFormerCrds } from "./former-crds";
import { register } from "./register";

const { CRD_OWNER } = records;

/** `at` is the control plane's place. The result is what an object of one of their kinds waits for. */
export function installCrds(scope: Scope, charts: Charts, { name, parent }: Placement): Promise<pulumi.Resource[]> {
  const { gate, marks } = scope;
  const { gatewayApi, retainCrds } = charts.settings.controlPlane;
  for (const crd of [SERVICE_PROFILES, ...(gatewayApi ? [GATEWAY_CRDS[0]!] : [])])
    gate.declare("object", { object: crdRef(crd), adopt: charts.settings.adopt });

  const isRetained = retainCrds || scope.component.retains;
  const dependsOn = isRetained ? [] : scope.target.own({ ...CRD_OWNER }, { name: `${name}-crds-owner`, parent });
  const planned = gate.passed.then(() => ifSeen(planCrds(charts, scope.evidence)));
  const hadOwner = scope.history.then(({ own }) => own.flatMap(objectOf).some((one) => isSameObject(one, CRD_OWNER)));

  let isApplied = false;
  const beforeCreate = gate.hook(async () => {
    const [plan, cluster] = await Promise.all([planned, scope.sources.cluster()]);
    if (!plan) return [];
    const owned = plan.record.crds.filter((crd) => records.needsOwner(crd, isRetained)).map((crd) => crd.name);
    if (await hadOwner) await releaseCrds(cluster, owned);
    isApplied = true;
    return applyCrds(cluster, plan.due, isRetained);
  });
  const keepers = planned.then(async (plan) => {
    const isUnknown = marks.isUnknown(...SOURCE_ARGS, "linkerdVersion", "namespace");
    const record = (isUnknown ? undefined : plan?.record) ?? records.lastCrdRecord(await scope.history);
    if (isUnknown && !record) return pulumi.unknown as never;
    return record ? records.keepersOf(record) : {};
  });
  const recordName = name + records.RECORD_SUFFIX;
  const record = keepRecord(recordName, keepers, { parent, dependsOn, hooks: { beforeCreate } });

  const settled = Promise.all([planned, peek(record.urn)]).then(async ([plan]) => {
    // The owner must not go while a CRD still names it.
    const isLeftOut = onRealEngine() && !scope.evidence.isPreview && !isApplied && !!plan?.due.length;
    await gate.refuse(when(isLeftOut && isRetained && (await hadOwner), recordName, LEFT_OUT));
    const released = await releaseFormerCrds(scope, { name: `${name}-crds`, parent });
    return [record, ...(plan ? await announce(scope, plan, { name, parent }, released) : [])];
  });
  scope.resources.push(settled.then(() => [record]));
  return settled;
}

/**
 * Names the CRDs that change. A preview also gets the outline of each new one as a resource, since older providers
 * cannot plan a chart's or a file's objects of a kind that neither the cluster nor a resource defines.
 */
async function announce(scope: Scope, { due }: CrdPlan, at: Placement, isMoving: boolean): Promise<pulumi.Resource[]> {
  const { isPreview } = scope.evidence;
  if (due.length === 0) return [];
  const names = due.map(({ metadata }) => metadata.name).sort();
  const kept = isMoving ? " They stay in the cluster, and leave the state." : "";
  const verb = isPreview ? "The update applies" : "Applied";
  void pulumi.log.info(`${verb} ${count(due.length, "CRD")}: ${names.join(", ")}.${kept}`, at.parent);
  if (!isPreview) return [];
  const cluster = await scope.sources.cluster();
  const outlines = due.map(async (crd) => {
    if (await cluster.get(crd)) return [];
    return register(scope, crd.kind, records.outlineOf(crd), { ...at, name: `${at.name}-crds:${crd.metadata.name}` });
  });
  return (await Promise.all(outlines)).flat();
}
