import { INJECT_ANNOTATION } from "../../core/linkerd/names";
import { quote } from "../../core/problems";
import { violation } from "../finding";
import type { Rule } from "../rule";
import { at, textAt } from "../stack/unknown";

const VALUES = ["enabled", "disabled", "ingress"];

export const injectAnnotation: Rule = {
  name: "inject-annotation",
  description: `${INJECT_ANNOTATION} must be an annotation of a namespace or a pod, with a value that Linkerd knows.`,
  *checkObject(object) {
    const { kind, metadata, pod, isPatch } = object;
    if (!pod && kind !== "Namespace") return;
    const [read, place] = pod
      ? [at(pod, "metadata"), kind === "Pod" ? "metadata" : "pod template"]
      : [metadata, "metadata"];
    const value = at(read, "annotations", INJECT_ANNOTATION);
    if (typeof value === "string" && value !== "" && !VALUES.includes(value))
      yield* violation(
        object,
        `has ${INJECT_ANNOTATION}: ${quote(value)}, so no pod gets a proxy. Use ${VALUES.join(", ")}.`,
      );
    // A patch shows only a part of its object.
    if (value !== undefined || isPatch) return;
    const fix = `Make it an annotation of the ${place}.`;
    if ([read, metadata].some((marks) => textAt(marks, "labels", INJECT_ANNOTATION)))
      yield* violation(object, `has ${INJECT_ANNOTATION} as a label, where it does nothing. ${fix}`);
    else if (textAt(metadata, "annotations", INJECT_ANNOTATION))
      yield* violation(object, `has ${INJECT_ANNOTATION} on its own metadata, which its pods do not get. ${fix}`);
  },
};
