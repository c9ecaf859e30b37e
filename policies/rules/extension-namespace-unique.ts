import { EXTENSION_LABEL } from "../../core/linkerd/names";
import { quote } from "../../core/problems";
import { EXTENSION_HINTS } from "../extensions/hints";
import { violation } from "../finding";
import type { Rule } from "../rule";
import type { StackObject } from "../stack/objects";
import { textAt } from "../stack/unknown";

const labelOf = ({ body }: StackObject): string | undefined => textAt(body, "metadata", "labels", EXTENSION_LABEL);

export const extensionNamespaceUnique: Rule = {
  name: "extension-namespace-unique",
  description: "Only one namespace should carry an extension's label.",
  *checkExtensions(site) {
    if (!site.view.complete) return;
    const labelled = site.all("Namespace").filter(labelOf);
    for (const namespace of labelled) {
      const first = labelled.find((other) => labelOf(other) === labelOf(namespace))!;
      if (first === namespace) continue;
      yield* violation(
        namespace,
        `has ${quote(labelOf(namespace))} in the label ${EXTENSION_LABEL}, as ${first.title} has, and Linkerd's CLI ` +
          "takes the first that it finds. Keep the label only where the extension runs.",
        EXTENSION_HINTS.labelledOnce,
      );
    }
  },
};
