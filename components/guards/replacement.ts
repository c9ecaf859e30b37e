/**
 * Pulumi makes a replaced or renamed resource anew and then deletes the old one, which for us is the same object or
 * the only copy of a key. A program sees neither coming, so a hook stops the creation.
 */
import * as pulumi from "@pulumi/pulumi";
import { describeObject, isSameObject, type ObjectRef } from "../../core/kubernetes/manifest";
import { quote, refuse, when } from "../../core/problems";
import { hookOf } from "../scope/hooks";
import { peek } from "../scope/inputs";
import { onRealEngine } from "../scope/provider";
import { Scope } from "../scope/scope";
import { objectOf, ownedObjectOf, type Recorded } from "../scope/state";

/** Hooks that stop a creation for which `fault` gives a reason, in previews too. Mocks have no hooks. */
export function refusingCreation(
  scope: Scope,
  fault: (resource: pulumi.ResourceHookArgs) => Promise<string | undefined>,
): pulumi.ResourceHookBinding | undefined {
  if (!onRealEngine()) return undefined;
  const judge = async (resource: pulumi.ResourceHookArgs): Promise<void> => {
    const message = await fault(resource);
    refuse(scope.subject, when(message, resource.name, message!));
  };
  return { beforeCreate: [hookOf(judge, true)] };
}

/** For a root's parts and the stack's mark. */
export async function secondCreation(
  scope: Scope,
  { type, name }: pulumi.ResourceHookArgs,
): Promise<string | undefined> {
  const { own } = await scope.history;
  if (!own.some((recorded) => recorded.type === type && scope.name + recorded.suffix === name)) return undefined;
  return "cannot be replaced: the running mesh depends on this very one. Run again without --replace. To change a root, rotate it.";
}

/** `isFixed` says that the provider never deletes and recreates this object of its own accord. */
export async function creationOverOwn(
  scope: Scope,
  { name, type, newInputs }: pulumi.ResourceHookArgs,
  isFixed: (object: ObjectRef) => boolean,
): Promise<string | undefined> {
  const object = (await peek(newInputs)) as ObjectRef | undefined;
  const { all, own } = await scope.history;
  const holders = all.filter(
    (one) => object?.metadata && ownedObjectOf(one).some((held) => isSameObject(held, object)),
  );
  if (!object || holders.length === 0) return undefined;
  const itself = own.find((one) => one.type === type && scope.name + one.suffix === name);
  // An update has deleted such an object by now, and a preview has not.
  if (itself && pulumi.runtime.isDryRun() && !isFixed(object)) return undefined;

  const live = await (await scope.target.cluster())?.getNow(object);
  const holder = holders.find(
    (one) => objectOf(one)[0]!.metadata.uid === live?.metadata.uid || one.urn === itself?.urn,
  );
  if (!live || !holder) return undefined;
  // An alias has no effect while the state also holds the component under its new name.
  if (holder.urn !== itself?.urn || itself.isAliased) return `${describeObject(live)} ${heldByAnother(holder)}`;
  return (
    `replacing it would delete ${describeObject(live)} right after making it. Run again without --replace, or undo the ` +
    "change to the provider. To put the object right, use `pulumi up --refresh`."
  );
}

/** The rest of a sentence about an object that this stack has under another name. */
export function heldByAnother({ name, lineage }: Recorded): string {
  const kind = /linkerd:index:(\w+)/.exec(lineage)?.[1];
  if (!kind)
    return `belongs to the resource ${quote(name)} of this stack. One object has one owner: keep one of the two.`;
  return (
    `belongs to this stack already, as ${quote(name)}, and would be deleted with that resource. If you renamed or moved ` +
    `its ${kind}, give that the option aliases, with its old name and parent. If an update under the new name has failed ` +
    "already, run one under the old name first. Otherwise declare the object only once."
  );
}
