import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import { isManagedByPulumi, isOwnedBy, isRetained, makerOf, OWNER_ANNOTATION } from "../core/kubernetes/ownership";
import { isLinkObject } from "../core/linkerd/link";
import { CNI_RESOURCE_LABEL, EXTENSION_LABEL } from "../core/linkerd/names";
import { quote, when } from "../core/problems";
import { holderOf, objectOf, type Saved } from "../core/state";
import type { Guard } from "./guard";

/** `adopt` takes an object from anyone but another resource of this stack. */
export const existingObject: Guard<"object"> = {
  name: "existing-object",
  refuses: "An object that another tool, stack or component has made, without `adopt`. A rename without an alias.",
  about: "object",
  async judge({ object, adopt, ifTaken }, evidence) {
    const live = await (await evidence.cluster()).get(object);
    if (!live) return [];
    const [history, ownerId] = await Promise.all([evidence.state(), evidence.ownerId()]);
    const isIt = (resource: Saved): boolean => objectOf(resource)[0]?.metadata.uid === live.metadata.uid;
    const isHandedOver = isRetained(live) && !history.all.some(isIt);
    if (isOwnedBy(live, ownerId) && (!isHandedOver || live.kind === "Namespace")) return [];
    // CRDs outlive their stack, and the next install takes them up.
    if (live.kind === "CustomResourceDefinition" && isManagedByPulumi(live)) return [];

    const own = history.own.find((resource) => !resource.type.endsWith("Patch") && isIt(resource));
    // An alias has not taken effect if the object has another owner ID than the component.
    if (own && !(own.isAliased && live.metadata.annotations?.[OWNER_ANNOTATION])) return [];
    const holder = holderOf(history, live);
    if (holder) return when(true, describeObject(live), heldByAnother(holder));
    const fix = ifTaken ?? adoptionAdvice(object as Manifest);
    return when(!adopt, describeObject(live), `exists already, made by ${makerOf(live)}. ${fix}.`);
  },
};

function adoptionAdvice(object: Manifest): string {
  const { kind, metadata } = object;
  const isExtensions = [EXTENSION_LABEL, CNI_RESOURCE_LABEL].some((label) => metadata.labels?.[label]);
  if (kind === "Namespace" && isExtensions)
    return "Set the extension's createNamespace to false to use it, or adopt to true to take over the extension";
  if (kind === "ClusterRole" || isExtensions) return "Set adopt to true to take over the extension";
  if (kind === "Namespace") return `Set createNamespace to false to use it. ${TAKE_OVER}`;
  return isLinkObject(object) ? "Set adopt to true to take it over" : TAKE_OVER;
}

const TAKE_OVER =
  "To take over a running Linkerd, also after a lost state, use the args that `meshwright adopt` prints";

/** The rest of a sentence about an object that this stack has under another name. */
export function heldByAnother({ name, lineage }: Saved): string {
  const kind = /linkerd:index:(\w+)/.exec(lineage)?.[1];
  if (!kind)
    return `belongs to the resource ${quote(name)} of this stack. One object has one owner: keep one of the two.`;
  return (
    `belongs to this stack already, as ${quote(name)}, and would be deleted with that resource. If you renamed or moved ` +
    `its ${kind}, give that the option aliases, with its old name and parent. If an update under the new name has failed ` +
    "already, run one under the old name first. Otherwise declare the object only once."
  );
}
