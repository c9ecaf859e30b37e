/** For an extension whose values nobody has recorded: where its objects differ from what the chart renders. */
import type { Manifest } from "../kubernetes/manifest";
import { isSameValue } from "../linkerd/values/tree";
import { objectsAt, valueAt } from "../overlay/paths";

/** The fields that the API server leaves as the chart wrote them. */
function settingsOf(object: Manifest): Record<string, unknown> {
  if (object.kind === "Service") return { type: valueAt(object, "spec", "type") ?? "ClusterIP" };
  if (object.metadata.name === "prometheus-config")
    return { data: JSON.stringify(object.data).replace(/(\s|\\n)+/g, " ") };
  const [pod] = objectsAt(object, ["spec", "template", "spec"]);
  const ofContainers = objectsAt(pod, ["containers"]).flatMap(({ name, image, args }) => [
    [`image of ${String(name)}`, image],
    [`args of ${String(name)}`, args],
  ]);
  const hostPaths = objectsAt(pod, ["volumes", "hostPath"]).map(({ path }) => path);
  return {
    ...Object.fromEntries(ofContainers),
    hostPaths,
    nodeSelector: pod?.nodeSelector,
    tolerations: pod?.tolerations,
  };
}

export function changedFields(live: Manifest, wanted: Manifest): string[] {
  const after = settingsOf(wanted);
  return Object.entries(settingsOf(live)).flatMap(([field, value]) =>
    isSameValue(value, after[field]) ? [] : [field],
  );
}
