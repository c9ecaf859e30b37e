import { argOf } from "../core/linkerd/extensions";
import { quote, when } from "../core/problems";
import { objectOf } from "../core/state";
import type { Guard } from "./guard";

export const extensionMove: Guard<"extension"> = {
  name: "extension-move",
  refuses: "A change of a running extension's namespace.",
  about: "extension",
  reads: ({ settings, id }) => [argOf(settings, id, "namespace")],
  async judge({ settings, id, name }, evidence) {
    const { namespace } = settings.extensions[id];
    const saved = (await evidence.state()).own.filter(
      ({ suffix }) => evidence.component.name + suffix === `${name}-namespace`,
    );
    const before = saved.flatMap(objectOf)[0]?.metadata.name ?? namespace;
    const fix = "Put that back. To move it, remove the extension in one update, and add it again in the next.";
    const message = `is ${quote(namespace)}, but the extension runs in ${quote(before)}. ${fix}`;
    return when(before !== namespace, argOf(settings, id, "namespace"), message);
  },
};
