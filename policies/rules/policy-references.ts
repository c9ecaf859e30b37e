import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { UNKNOWN_NAME } from "../stack/objects";
import { at, isKnown, listAt, textAt } from "../stack/unknown";
import { type AppObject, isLinkerds } from "../workloads/objects";

const POLICY_KINDS = /^(Server|(HTTP|GRPC)Route|(MeshTLS|Network)Authentication)$/;

function referencesOf({ kind, spec }: AppObject): unknown[] {
  if (kind === "AuthorizationPolicy") return [at(spec, "targetRef"), ...listAt(spec, "requiredAuthenticationRefs")];
  if (kind === "ServerAuthorization")
    return textAt(spec, "server", "name") ? [{ kind: "Server", name: at(spec, "server", "name") }] : [];
  return listAt(spec, "parentRefs").filter((ref) => at(ref, "kind") === "Server");
}

export const policyReferences: Rule = {
  name: "policy-references",
  description: "The target and the authentications of an authorization should exist, or it allows nobody.",
  *checkAmong(object, apps) {
    for (const ref of isLinkerds(object) ? [] : referencesOf(object)) {
      const [kind = "", name, namespace = object.namespace] = ["kind", "name", "namespace"].map((key) =>
        textAt(ref, key),
      );
      const peers = apps.in(namespace).filter((one) => one.kind === kind);
      if (isKnown(ref) && (!POLICY_KINDS.test(kind) || peers.some((one) => one.name === name))) continue;
      const fault = `names ${kind} ${namespace}/${name ?? UNKNOWN_NAME}, which this stack`;
      if (isKnown(ref) && apps.isWhole(namespace) && !peers.some((one) => one.name === UNKNOWN_NAME))
        yield* violation(
          object,
          `${fault} lacks, although it makes that namespace. Correct the name, or add the object.`,
        );
      else yield unchecked(object, `${fault} does not show.`);
    }
  },
};
