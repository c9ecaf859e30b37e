/** Linkerd's control-plane chart, as resources. */
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { coreRef } from "../../../core/kubernetes/manifest";
import { FORCE, OWNER_ANNOTATION, RETAINED } from "../../../core/kubernetes/ownership";
import { CHECKED_ANNOTATION, ownWebhooks, PLACEHOLDERS } from "../../../core/linkerd/chart-objects";
import { CONTROL_PLANE_CHART, SOURCE_ARGS } from "../../../core/linkerd/chart-source";
import { chartValues } from "../../../core/linkerd/chart-values";
import { configVolumeOf, withOwnValues } from "../../../core/linkerd/injector-values";
import { LINKERD_CONFIG_MAP } from "../../../core/linkerd/names";
import { objectOf } from "../../../core/state";
import { chartInputs, stackSeed } from "../../charts/locate";
import { CHART_ARGS, isLinkerdConfig, marked, valuesText, wired } from "../../charts/wiring";
import type { Scope } from "../../scope/scope";
import { annotated, type ObjectSpec } from "../objects";
import type { Charts, Placement } from "../target";
import { droppingLeftovers, importing, replacingFields } from "./adoption";
import { registerChart } from "./register";

export function installControlPlane(
  scope: Scope,
  { controlPlane, settings, bundles, fingerprint }: Charts,
  at: Placement,
): void {
  const { name, parent, dependsOn, hooks } = at;
  const { namespace, adopt } = settings;
  const config = coreRef("ConfigMap", LINKERD_CONFIG_MAP, namespace);
  scope.gate.declare("object", { object: config, adopt });
  const owned = { [OWNER_ANNOTATION]: scope.ownerId() };

  const kept = { hooks, ...(scope.component.retains && { retainOnDelete: true }) };
  let configData: unknown;
  const wiring: pulumi.ResourceTransform = async ({ custom, props, opts }) => {
    if (!custom) return undefined;
    const rendered = props as ObjectSpec;
    const annotations = {
      ...annotationsFor(rendered),
      ...(isLinkerdConfig(rendered) && owned),
      ...(scope.component.retains && RETAINED),
    };
    const object = marked(annotated(wired(rendered, bundles), annotations), scope.marks);
    let ignoreChanges = replacingFields(rendered);
    if (isLinkerdConfig(object)) {
      configData = object.data;
      // After the object's creation, a patch carries its data. A refresh reads that back into this resource's inputs,
      // so they must turn secret with the values, and ignoring all of `data` would ignore that too.
      const saved = (await scope.history).own.flatMap(objectOf).find(isLinkerdConfig);
      const keys = Object.keys({ ...(saved?.data as object), ...(rendered.data as object) });
      ignoreChanges = scope.marks.isSecret(...CHART_ARGS) ? keys.map((key) => `data["${key}"]`) : ["data"];
    }
    return { props: object, opts: { ...pulumi.mergeOptions(opts, kept), ignoreChanges } };
  };
  const transforms = [pinningValues(), droppingLeftovers(scope), wiring, ...(adopt ? [importing(scope)] : [])];
  // The chart has no value that leaves its webhook configurations out.
  const dropping = [join(__dirname, "../../charts/post-render.js"), ...Object.keys(ownWebhooks(settings))];
  const chart = registerChart(
    scope,
    name,
    {
      ...chartInputs(scope, controlPlane),
      name: CONTROL_PLANE_CHART,
      resourcePrefix: name,
      namespace,
      values: scope.marks.secretIf(CHART_ARGS, chartValues(settings, PLACEHOLDERS, stackSeed())),
      postRenderer: { command: process.execPath, args: dropping },
    },
    { parent, dependsOn, transforms },
  );
  const data = chart.urn.apply(() => configData);
  const retained = { force: true, retainOnDelete: true };
  const isKnown = !scope.marks.isUnknown(...CHART_ARGS, ...SOURCE_ARGS) && !scope.marks.isSecret(...CHART_ARGS);
  const checked: Record<string, string> = fingerprint && isKnown ? { [CHECKED_ANNOTATION]: fingerprint } : {};
  scope.target.patch(annotated({ ...config, data }, checked), {
    name: `${name}-config`,
    parent,
    dependsOn: chart,
    ...retained,
  });
}

/** The chart's objects come in any order, so the injector's Deployment waits for the values in `linkerd-config`. */
function pinningValues(): pulumi.ResourceTransform {
  let giveValues: (text: string) => void;
  const values = new Promise<string>((resolve) => (giveValues = resolve));
  return async ({ custom, props, opts }) => {
    if (!custom) return undefined;
    const rendered = props as ObjectSpec;
    if (isLinkerdConfig(rendered)) giveValues(valuesText(rendered));
    return configVolumeOf(rendered) ? { props: withOwnValues(rendered, await values), opts } : undefined;
  };
}

/**
 * Only a load balancer's address is worth waiting for: the Deployments and the proof tell whether a Service answers. The
 * provider's wait may also end at its cached copy from before the update, and the next preview would repeat the change.
 */
export function annotationsFor({ kind, spec }: ObjectSpec): Record<string, string> {
  const isAwaited = kind !== "Service" || (spec as { type?: string }).type === "LoadBalancer";
  return isAwaited ? FORCE : { ...FORCE, "pulumi.com/skipAwait": "true" };
}
