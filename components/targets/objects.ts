import * as pulumi from "@pulumi/pulumi";
import { toBase64 } from "../../core/kubernetes/manifest";

/** A Kubernetes object whose fields may be Outputs. */
export interface ObjectSpec {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Record<string, string>;
    readonly annotations?: Record<string, pulumi.Input<string>>;
  };
  readonly [field: string]: unknown;
}

/** A Secret or ConfigMap, with its data as text. */
export interface DataObject extends ObjectSpec {
  readonly type?: string;
  /** Left out where another controller fills the object. */
  readonly data?: Record<string, pulumi.Input<string>>;
}

export function annotated(object: ObjectSpec, annotations: Record<string, pulumi.Input<string>>): ObjectSpec {
  return {
    ...object,
    metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
  };
}

/** The data as the API holds it. */
export function encodedData({ kind, data = {} }: DataObject): Record<string, pulumi.Input<string>> {
  if (kind !== "Secret") return data;
  return Object.fromEntries(Object.entries(data).map(([key, text]) => [key, pulumi.output(text).apply(toBase64)]));
}

/** Makes a resource change when it turns secret. Pulumi's engine can crash on making an unchanged resource's outputs secret. */
export const HAS_SECRETS = { "linkerd.meshwright.io/has-secrets": "true" };

/** An object of which everything but the type and the metadata is secret. */
export function withSecretBody({ apiVersion, kind, metadata, ...rest }: ObjectSpec): ObjectSpec {
  const fields = Object.entries(rest).map(([key, value]) => [key, pulumi.secret(value)]);
  return annotated({ apiVersion, kind, metadata, ...Object.fromEntries(fields) }, HAS_SECRETS);
}
