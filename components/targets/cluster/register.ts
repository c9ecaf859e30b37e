/** The one way that our components put objects into the cluster. Each function returns what to depend on. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { PATCH_ANNOTATIONS } from "../../../core/export/patches";
import { toBase64 } from "../../../core/kubernetes/manifest";
import { TLS_LAYOUT } from "../../../core/linkerd/names";
import { FORCE, OWNER_ANNOTATION } from "../../../core/kubernetes/ownership";
import type { Problem } from "../../../core/problems";
import { onRealEngine, providerSettingsOf } from "../../scope/provider";
import type { Collection, ObjectSpec, Scope } from "../../scope/scope";
import { untraced } from "../../internal/untraced";

type ResourceClass = new (name: string, args: never, opts?: pulumi.CustomResourceOptions) => pulumi.CustomResource;

function classOf(apiVersion: string, className: string): ResourceClass {
  const group = { v1: k8s.core.v1, "admissionregistration.k8s.io/v1": k8s.admissionregistration.v1 }[apiVersion];
  return group ? (group as unknown as Record<string, ResourceClass>)[className]! : k8s.apiextensions.CustomResource;
}

export interface ObjectOptions extends pulumi.CustomResourceOptions {
  readonly parent: pulumi.Resource;
}

/** Options under which a resource waits for the scope's checks and namespace. */
export function gated<T extends pulumi.ResourceOptions>(scope: Scope, opts: T, namespaced: boolean): T {
  const dependsOn = scope.passed.then(() => (namespaced ? scope.namespace : []));
  // Older mocks throw on transforms, and newer ones ignore them.
  const transforms = onRealEngine() ? opts.transforms : undefined;
  return { ...pulumi.mergeOptions(opts, { dependsOn }), transforms } as T;
}

export function register(
  scope: Scope,
  className: string,
  name: string,
  object: ObjectSpec,
  opts: ObjectOptions,
): pulumi.Resource[] {
  const resource = classOf(object.apiVersion, className);
  const options = gated(scope, opts, object.metadata.namespace !== undefined);
  return [untraced(() => new resource(name, object as never, options))];
}

function collect(objects: Collection, object: ObjectSpec): pulumi.Resource[] {
  objects.push(object);
  return [];
}

export function annotated(object: ObjectSpec, annotations: Record<string, pulumi.Input<string>>): ObjectSpec {
  return {
    ...object,
    metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
  };
}

/** An object that the stack owns. */
export function ownObject(scope: Scope, name: string, object: ObjectSpec, opts: ObjectOptions): pulumi.Resource[] {
  if (scope.collected) return collect(scope.collected, object);
  return register(scope, object.kind, name, annotated(object, FORCE), opts);
}

/** Some fields of an object that the stack may not own. */
export function patchObject(scope: Scope, name: string, fields: ObjectSpec, opts: ObjectOptions): pulumi.Resource[] {
  if (scope.collected) return collect(scope.collected, annotated(fields, PATCH_ANNOTATIONS));
  return register(scope, `${fields.kind}Patch`, name, fields, opts);
}

/** A Secret or ConfigMap, with its data as text. */
export interface DataObject extends ObjectSpec {
  readonly type?: string;
  /** Left out where another controller fills the object. */
  readonly data?: Record<string, pulumi.Input<string>>;
}

/**
 * A Secret or ConfigMap whose data changes in place. The provider would delete and recreate the object for new data,
 * unless the caller's provider says otherwise. So an empty resource owns the object, and a patch carries the data.
 */
export function ownData(scope: Scope, name: string, object: DataObject, opts: ObjectOptions): pulumi.Resource[] {
  const { data: text, ...empty } = object;
  const encode = (value: pulumi.Input<string>): pulumi.Input<string> =>
    object.kind === "Secret" ? pulumi.output(value).apply(toBase64) : value;
  const data = text && Object.fromEntries(Object.entries(text).map(([key, value]) => [key, encode(value)]));
  const ownerId = scope.ownerId();
  if (scope.collected) return data ? collect(scope.collected, { ...object, data }) : [];

  const { annotations, labels, ...identity } = object.metadata;
  const required = object.type === TLS_LAYOUT.type && { data: { [TLS_LAYOUT.certificate]: "", [TLS_LAYOUT.key]: "" } };
  const metadata = { ...identity, labels, annotations: { [OWNER_ANNOTATION]: ownerId } };
  // An adopted Secret keeps its type, which cannot change. Linkerd reads only the keys.
  const holder = ownObject(
    scope,
    name,
    { ...empty, metadata, ...required },
    { ...opts, ignoreChanges: ["data", "type"] },
  );
  if (!data) return holder;

  const fields = { apiVersion: object.apiVersion, kind: object.kind, metadata: { ...identity, annotations }, data };
  // Retained, so that the data goes only with the object: it stays while cert-manager takes over.
  return patchObject(scope, `${name}-data`, annotated(fields, FORCE), {
    parent: opts.parent,
    dependsOn: holder,
    retainOnDelete: true,
  });
}

/** Refuses a provider under which a Patch would not work. */
export function requirePatches(scope: Scope): void {
  if (scope.collected) return;
  scope.check(async (): Promise<Problem[]> => {
    const settings = await providerSettingsOf(scope.owner);
    if (settings?.renderYamlToDirectory) {
      const message =
        "would write patches as whole objects, and private keys in clear. Remove it; the stacks' export setting delivers through Git.";
      return [{ path: "provider.renderYamlToDirectory", message }];
    }
    if (String(settings?.enableServerSideApply) !== "false") return [];
    const message =
      "false is not supported: patches need server-side apply, and without it deleting a patch deletes its target. " +
      "Remove the setting (or PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY), or pass a provider of its own.";
    return [{ path: "provider.enableServerSideApply", message }];
  });
}
