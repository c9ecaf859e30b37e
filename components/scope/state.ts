/** What the stack's state held when this run began. */
import * as pulumi from "@pulumi/pulumi";
import { isRecord, type Manifest } from "../../core/kubernetes/manifest";
import { READ_STATE } from "../../core/sdk-internals";
import { onRealEngine } from "./provider";

export const READ_FROM_STATE = "MESHWRIGHT_READ_FROM_STATE";

export interface Recorded {
  readonly urn: string;
  readonly type: string;
  readonly outputs: Record<string, unknown>;
}

let reading: Promise<Recorded[]> | undefined;

/** Empty under mocks. */
export async function recordedResources(): Promise<Recorded[]> {
  return onRealEngine() ? (reading ??= read()) : [];
}

async function read(): Promise<Recorded[]> {
  const stackName = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");
  const { outputs = {} } = (await pulumi.runtime.invoke(READ_STATE, { stackName })) as {
    outputs?: Record<string, Omit<Recorded, "urn">>;
  };
  return Object.entries(outputs).map(([urn, resource]) => ({ ...resource, urn }));
}

/** The object as the provider last saw it, if the resource is a Kubernetes object or a patch of one. */
export function objectOf({ type, outputs }: Recorded): Manifest[] {
  return type.startsWith("kubernetes:") && isRecord(outputs.metadata) ? [outputs as Manifest] : [];
}

function partsOf(urn: string): { types: string; name: string } {
  const [, , types = "", ...name] = urn.split("::");
  return { types, name: name.join("::") };
}

/** The resources below a component. The record names no parents, but each child's name starts with its component's. */
export function below(resources: readonly Recorded[], componentUrn: string): Recorded[] {
  const component = partsOf(componentUrn);
  const startsWith = (name: string, prefix: string): boolean =>
    name === prefix || [`${prefix}-`, `${prefix}:`].some((start) => name.startsWith(start));
  const longerNames = resources
    .map(({ urn }) => partsOf(urn))
    .filter(({ types, name }) => types === component.types && name.length > component.name.length);
  return resources.filter(({ urn }) => {
    const { types, name } = partsOf(urn);
    const belongs = types.startsWith(`${component.types}$`) && startsWith(name, component.name);
    return belongs && !longerNames.some((sibling) => startsWith(name, sibling.name));
  });
}
