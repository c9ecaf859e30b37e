import { type Finding, violation } from "../finding";
import type { Install } from "./install";
import { type StackObject, supplierOf, UNKNOWN_NAME } from "./objects";
import { isCopied, isLinkerdObject, isNamedLikeConfig, suppliedBy } from "./recognise";
import { at, UNKNOWN } from "./unknown";

/** trust-manager reads the originals of a bundle from here. */
const TRUST_NAMESPACE = "cert-manager";

/** Reports an object that the installation lacks, if the stack puts it where Linkerd does not look. */
export function misplaced(install: Install, kind: string, name: string, hint?: string): Finding[] {
  const { cluster, namespace, isServing, isPartial, view } = install;
  if (!view.complete || !isServing || isPartial || namespace === UNKNOWN_NAME) return [];
  const candidates = cluster.filter((object) => {
    const made = suppliedBy(object.kind, object.body) ?? object;
    return made.kind === kind && made.name === name;
  });
  const mayBeHere = (object: StackObject): boolean =>
    [namespace, UNKNOWN_NAME].includes(object.namespace!) ||
    isCopied(object.body) ||
    at(object.body, "metadata", "annotations") === UNKNOWN;
  if (candidates.some(mayBeHere) || supplierOf({ kind, name, namespace }, cluster)) return [];
  const hasItsOwnUse = (object: StackObject): boolean =>
    (kind === "ConfigMap" && object.namespace === TRUST_NAMESPACE) ||
    cluster.some(
      ({ kind, body, namespace }) =>
        namespace === object.namespace && isNamedLikeConfig(kind, body) && isLinkerdObject(kind, body),
    );
  const stray = candidates.find((object) => !hasItsOwnUse(object));
  const fault = `is in the wrong namespace: Linkerd needs ${kind} ${name} in ${namespace}.`;
  return stray ? violation(stray, `${fault} Set metadata.namespace, or install Linkerd in the other.`, hint) : [];
}
