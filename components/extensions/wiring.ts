/** What becomes of an object that an extension's chart has rendered, wherever it goes. */
import { toBase64 } from "../../core/kubernetes/manifest";
import { skipping } from "../../core/linkerd/cni-plugin";
import { DEPENDS_ON_ANNOTATION, isFront } from "../../core/linkerd/extension-objects";
import { caBundleFields, type Front } from "../../core/linkerd/webhooks";
import { sha256 } from "../../core/pki/x509";
import { marked } from "../charts/wiring";
import type { Marks } from "../scope/marks";
import { annotated, type ObjectSpec } from "../targets/objects";
import type { ExtensionChart } from "../targets/target";

/** The CNI chart has no checksum of its own, and its pods would keep the old settings. */
const VALUES_ANNOTATION = "linkerd.meshwright.io/values";

export function wiredExtension(rendered: ObjectSpec, chart: ExtensionChart, marks: Marks): ObjectSpec {
  const { [DEPENDS_ON_ANNOTATION]: order, ...annotations } = rendered.metadata.annotations ?? {};
  let object = order ? { ...rendered, metadata: { ...rendered.metadata, annotations } } : rendered;
  if (isFront(object) && chart.caBundlePem)
    object = { ...object, ...caBundleFields(object as Front, chart.caBundlePem.apply(toBase64)) };
  if (object.kind === "DaemonSet") {
    const spec = object.spec as { template: ObjectSpec };
    const hash = sha256(JSON.stringify({ ...chart.values, skipSubnets: chart.skipSubnets }));
    const template = annotated(spec.template, { [VALUES_ANNOTATION]: hash });
    object = { ...object, spec: { ...spec, template } };
  }
  return marked(skipping(object, chart.skipSubnets), marks, chart.args);
}
