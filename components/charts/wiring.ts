/** Putting the bundles into what the chart has rendered. */
import * as pulumi from "@pulumi/pulumi";
import { PLACEHOLDER_HASH, withBundles } from "../../core/linkerd/chart-objects";
import type { Bundles } from "../../core/linkerd/chart-values";
import { LINKERD_CONFIG_MAP, TRUST_ROOT_ANNOTATION } from "../../core/linkerd/names";
import { sha256 } from "../../core/pki/x509";
import { annotated, type ObjectSpec } from "../targets/objects";

export function isLinkerdConfig({ kind, metadata }: ObjectSpec): boolean {
  return kind === "ConfigMap" && metadata.name === LINKERD_CONFIG_MAP;
}

/** A rendered object with the real bundles where the chart put the placeholders, or their hash. */
export function wired(object: ObjectSpec, bundles: Record<keyof Bundles, pulumi.Output<string>>): ObjectSpec {
  if (isLinkerdConfig(object)) {
    const data = object.data as { values: string };
    return {
      ...object,
      data: { ...data, values: pulumi.output(bundles).apply((real) => withBundles(data.values, real)) },
    };
  }
  const spec = object.spec as { template?: ObjectSpec } | undefined;
  if (spec?.template?.metadata?.annotations?.[TRUST_ROOT_ANNOTATION] !== PLACEHOLDER_HASH) return object;
  const template = annotated(spec.template, { [TRUST_ROOT_ANNOTATION]: bundles.trustAnchorsPem.apply(sha256) });
  return { ...object, spec: { ...spec, template } };
}
