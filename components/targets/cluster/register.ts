/** The one way that an object becomes a resource. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { onRealEngine } from "../../scope/provider";
import { Scope } from "../../scope/scope";
import type { ObjectSpec } from "../objects";
import type { Placement } from "../target";

type ResourceClass = new (name: string, args: never, opts?: pulumi.CustomResourceOptions) => pulumi.CustomResource;

function classOf(apiVersion: string, className: string): ResourceClass {
  const group = { v1: k8s.core.v1, "admissionregistration.k8s.io/v1": k8s.admissionregistration.v1 }[apiVersion];
  return group ? (group as unknown as Record<string, ResourceClass>)[className]! : k8s.apiextensions.CustomResource;
}

/** Options under which a resource waits for the scope's checks and namespace. */
export function gated<T extends pulumi.ResourceOptions>(scope: Scope, opts: T, namespaced: boolean): T {
  const dependsOn = scope.passed.then(() => (namespaced ? scope.namespace : []));
  // Older mocks throw on transforms, and newer ones ignore them.
  const transforms = onRealEngine() ? opts.transforms : undefined;
  return { ...pulumi.mergeOptions(opts, { dependsOn }), transforms } as T;
}

export function register(scope: Scope, className: string, object: ObjectSpec, at: Placement): pulumi.Resource[] {
  const { name, adopt, force, ...opts } = at;
  const resource = classOf(object.apiVersion, className);
  return [new resource(name, object as never, gated(scope, opts, object.metadata.namespace !== undefined))];
}
