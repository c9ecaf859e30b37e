/** What the stack's state held when this run began. */
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { isRecord, type Manifest } from "../../core/kubernetes/manifest";
import { isRetained } from "../../core/kubernetes/ownership";
import { aliasUrns, MID_SAVE, READ_STATE } from "../../core/sdk-internals";
import { peek } from "./inputs";
import { onRealEngine } from "./provider";

export const READ_FROM_STATE = "MESHWRIGHT_READ_FROM_STATE";

export interface Recorded {
  readonly urn: string;
  readonly type: string;
  readonly name: string;
  /** The types of its parents and its own, as in its URN. */
  readonly lineage: string;
  readonly outputs: Record<string, unknown>;
}

/** A resource below a component, with what its name adds to the component's. */
export interface RecordedChild extends Recorded {
  readonly suffix: string;
  /** Whether it was found under one of the component's aliases. */
  readonly isAliased: boolean;
}

/** The state as one component sees it. */
export interface History {
  readonly all: readonly Recorded[];
  /** The state could not be read, so nothing can be concluded from what is missing here. */
  readonly isUnread?: boolean;
  readonly self?: Recorded;
  /** What stood below it, under its name or an alias. */
  readonly own: readonly RecordedChild[];
}

let reading: Promise<Recorded[]> | undefined;

/** Empty under mocks. */
export async function recordedResources(): Promise<Recorded[]> {
  return onRealEngine() ? (reading ??= read()) : [];
}

type Answer = { outputs?: Record<string, Pick<Recorded, "type" | "outputs">> };

function ask(stackName: string, retries = 10): Promise<Answer> {
  return pulumi.runtime.invoke(READ_STATE, { stackName }).catch((error: Error) => {
    if (retries === 0 || !MID_SAVE.test(error.message)) throw error;
    return sleep(50).then(() => ask(stackName, retries - 1));
  });
}

async function read(): Promise<Recorded[]> {
  const stack = pulumi.getStack();
  // A self-managed backend with the old layout knows its stacks only by their short names.
  const { outputs = {} } = await ask(`${pulumi.getOrganization()}/${pulumi.getProject()}/${stack}`).catch((error) =>
    pulumi.getOrganization() === "organization" ? ask(stack) : Promise.reject(error),
  );
  return Object.entries(outputs).map(([urn, resource]) => ({ ...resource, ...partsOf(urn), urn }));
}

/** Rejects if the state cannot be read. */
export async function historyOf(component: pulumi.Resource): Promise<History> {
  const [all, urns] = await Promise.all([recordedResources(), peek([component.urn, ...aliasUrns(component)])]);
  const names = [...new Set(urns as string[])];
  const self = all.find(({ urn }) => names.includes(urn));
  return { all, self, own: names.flatMap((urn, index) => below(all, urn, index > 0)) };
}

/** The object as the provider last saw it, if the resource is a Kubernetes object or a patch of one. */
export function objectOf({ type, outputs }: Recorded): Manifest[] {
  return type.startsWith("kubernetes:") && isRecord(outputs.metadata) ? [outputs as Manifest] : [];
}

/** The same, only if deleting the resource would delete the object. */
export function ownedObjectOf(resource: Recorded): Manifest[] {
  return resource.type.endsWith("Patch") ? [] : objectOf(resource).filter((object) => !isRetained(object));
}

export function partsOf(urn: string): Pick<Recorded, "lineage" | "name"> {
  const [, , lineage = "", ...name] = urn.split("::");
  return { lineage, name: name.join("::") };
}

/** The record names no parents, but each child's name starts with its component's. */
function below(resources: readonly Recorded[], componentUrn: string, isAliased: boolean): RecordedChild[] {
  const component = partsOf(componentUrn);
  const startsWith = (name: string, prefix: string): boolean =>
    name === prefix || [`${prefix}-`, `${prefix}:`].some((start) => name.startsWith(start));
  const siblings = resources.filter(
    ({ lineage, name }) => lineage === component.lineage && name.length > component.name.length,
  );
  return resources
    .filter(({ lineage, name }) => lineage.startsWith(`${component.lineage}$`) && startsWith(name, component.name))
    .filter(({ name }) => !siblings.some((sibling) => startsWith(name, sibling.name)))
    .map((resource) => ({ ...resource, isAliased, suffix: resource.name.slice(component.name.length) }));
}
