import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { at, UNKNOWN } from "../stack/unknown";
import { NATIVE_SIDECAR } from "../workloads/annotations";
import { isLinkerds } from "../workloads/objects";
import { getsProxy } from "../workloads/proxy";

const FIX = `Annotate its pods ${NATIVE_SIDECAR.at(-1)}: "true", or turn injection off for them.`;

export const jobCompletion: Rule = {
  name: "job-completion",
  description: "A meshed Job should be able to end, which a proxy that is no native sidecar prevents.",
  *checkAmong(object, apps) {
    const { kind, pod, isPatch } = object;
    if (!kind.endsWith("Job") || isPatch || isLinkerds(object)) return;
    const stated = NATIVE_SIDECAR.map((key) => apps.annotationOf(object, key)).find(Boolean);
    const isNative = typeof stated === "string" ? /^[1tT]/.test(stated) : (stated ?? apps.hasNativeSidecars);
    const stopsIt = /linkerd-await.*(--shutdown|"-S")|4191\/shutdown/.test(
      JSON.stringify(at(pod, "spec", "containers")) ?? "",
    );
    // Only a pod that asks is known to be about Linkerd at all.
    if (isNative === true || stopsIt || getsProxy(object, apps) !== true) return;
    if (isNative === undefined || isNative === UNKNOWN)
      yield unchecked(
        object,
        `never ends if its mesh has no native sidecars, which are the default from Linkerd 2.20. ${FIX}`,
      );
    else yield* violation(object, `never ends, since its proxy keeps running. ${FIX}`);
  },
};
