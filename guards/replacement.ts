import { describeObject, isSameObject } from "../core/kubernetes/manifest";
import { isLinkObject } from "../core/linkerd/link";
import { when } from "../core/problems";
import { objectOf, ownedObjectOf } from "../core/state";
import { heldByAnother } from "./existing-object";
import type { Guard } from "./guard";

const IRREPLACEABLE =
  "cannot be replaced: the running mesh depends on this very one. Run again without --replace. To change a root, rotate it.";

/**
 * Pulumi makes a replaced or renamed resource anew, and then deletes the old one, which is the same object or the only
 * copy of a key. A program sees neither coming, so this guard runs when the engine is about to create a resource.
 */
export const replacement: Guard<"creation"> = {
  name: "replacement",
  refuses: "`--replace` of a root's key or of an object, and any other creation of an object that the stack has.",
  about: "creation",
  async judge({ name, type, object }, evidence) {
    const { all, own } = await evidence.state();
    const itself = own.find((one) => one.type === type && evidence.component.name + one.suffix === name);
    if (!object) return when(itself, name, IRREPLACEABLE);

    const holders = all.filter((one) => ownedObjectOf(one).some((held) => isSameObject(held, object)));
    if (holders.length === 0) return [];
    // The provider deletes and recreates other objects of its own accord. An update has deleted one by now, and a preview has not.
    const isLasting = evidence
      .declared("object")
      .some((one) => isSameObject(one.object, object) && !isLinkObject(object));
    if (itself && evidence.isPreview && !isLasting) return [];

    const live = await (await evidence.cluster()).getNow(object);
    const holder = holders.find(
      (one) => objectOf(one)[0]!.metadata.uid === live?.metadata.uid || one.urn === itself?.urn,
    );
    if (!live || !holder) return [];
    // An alias has no effect while the state also holds the component under its new name.
    if (holder.urn !== itself?.urn || itself.isAliased)
      return when(true, name, `${describeObject(live)} ${heldByAnother(holder)}`);
    return when(
      true,
      name,
      `replacing it would delete ${describeObject(live)} right after making it. Run again without --replace, or undo the ` +
        "change to the provider. To put the object right, use `pulumi up --refresh`.",
    );
  },
};
