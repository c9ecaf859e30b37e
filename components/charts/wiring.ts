/** Putting the bundles, and what is unknown or secret, into what the chart has rendered. */
import * as pulumi from "@pulumi/pulumi";
import type { ArgPath } from "../../core/args/paths";
import { WEBHOOKS } from "../../core/linkerd/catalogue";
import { PLACEHOLDER_HASH, withBundles } from "../../core/linkerd/chart-objects";
import { SOURCE_ARGS } from "../../core/linkerd/chart-source";
import type { Bundles } from "../../core/linkerd/chart-values";
import { configVolumeOf } from "../../core/linkerd/injector-values";
import { LINKERD_CONFIG_MAP, TRUST_ROOT_ANNOTATION } from "../../core/linkerd/names";
import { sha256 } from "../../core/pki/x509";
import type { Marks } from "../scope/marks";
import { annotated, withSecretBody, type ObjectSpec } from "../targets/objects";

/** The args that go into the chart's values. */
export const CHART_ARGS: readonly ArgPath[] = [
  "values",
  "images",
  "namespace",
  "trustDomain",
  "highAvailability",
  "linkerdVersion",
  ...WEBHOOKS.map(({ id }) => id),
];
/** Only ever in a preview, where it stands for whatever the unknown args will change. */
const PENDING_ANNOTATION = "linkerd.meshwright.io/not-known";

export function isLinkerdConfig({ kind, metadata }: ObjectSpec): boolean {
  return kind === "ConfigMap" && metadata.name === LINKERD_CONFIG_MAP;
}

export const valuesText = (config: ObjectSpec): string => (config.data as { values: string }).values;

/** A rendered object with the real bundles where the chart put the placeholders, or their hash. */
export function wired(object: ObjectSpec, bundles: Record<keyof Bundles, pulumi.Output<string>>): ObjectSpec {
  if (isLinkerdConfig(object)) {
    const values = pulumi.output(bundles).apply((real) => withBundles(valuesText(object), real));
    return { ...object, data: { ...(object.data as object), values } };
  }
  const spec = object.spec as { template?: ObjectSpec } | undefined;
  if (spec?.template?.metadata?.annotations?.[TRUST_ROOT_ANNOTATION] !== PLACEHOLDER_HASH) return object;
  const template = annotated(spec.template, { [TRUST_ROOT_ANNOTATION]: bundles.trustAnchorsPem.apply(sha256) });
  return { ...object, spec: { ...spec, template } };
}

/** The args behind a chart: those that are values, all that go into its values, and those that say where it is. */
export type ChartArgPaths = Readonly<Record<"values" | "all" | "source", readonly ArgPath[]>>;

/** There is no telling where a template puts a value, or in which encoding. So whole objects are marked. */
export function marked(
  rendered: ObjectSpec,
  marks: Marks,
  args: ChartArgPaths = { values: ["values", "images"], all: CHART_ARGS, source: SOURCE_ARGS },
): ObjectSpec {
  const { unknownValue } = pulumi.runtime;
  let object = rendered;
  if (marks.isUnknown(...args.all, ...args.source)) {
    const spec = object.spec as { template: ObjectSpec; replicas?: number };
    if (isLinkerdConfig(object)) object = { ...object, data: { ...(object.data as object), values: unknownValue } };
    if (object.kind === "Deployment" || object.kind === "DaemonSet") {
      const replicas =
        spec.replicas !== undefined && marks.isUnknown("highAvailability", "values.controllerReplicas")
          ? unknownValue
          : spec.replicas;
      object = {
        ...object,
        spec: { ...spec, replicas, template: annotated(spec.template, { [PENDING_ANNOTATION]: unknownValue }) },
      };
    }
  }
  const inParts = marks.applyTo(object);
  // A template may put a value anywhere. linkerd-config and the injector have every arg that goes into the values.
  const hasAll = isLinkerdConfig(object) || configVolumeOf(object);
  return marks.isSecret(...(hasAll ? args.all : args.values)) ? withSecretBody(inParts) : inParts;
}
