/** An extension's chart, as resources. */
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { extensionSign } from "../../../cluster/running";
import { isSameObject, type Manifest } from "../../../core/kubernetes/manifest";
import { OWNER_ANNOTATION, RETAINED } from "../../../core/kubernetes/ownership";
import { checkingNode, skipping } from "../../../core/linkerd/cni-plugin";
import { EXTENSIONS } from "../../../core/linkerd/extensions";
import { chartInputs } from "../../charts/locate";
import { wiredExtension } from "../../extensions/wiring";
import type { Scope } from "../../scope/scope";
import { annotated, type ObjectSpec } from "../objects";
import type { ExtensionChart, Placement } from "../target";
import { droppingLeftovers, importing, replacingFields, writeDataBeforeImport } from "./adoption";
import { reportPluginFaults } from "./cni-faults";
import { annotationsFor } from "./control-plane";
import { registerChart } from "./register";

const POST_RENDERER = { command: process.execPath, args: [join(__dirname, "../../charts/post-render-order.js")] };

/** The provider replaces a ConfigMap for new data, and by default would delete it right after making it. */
const RECREATED = { deleteBeforeReplace: true, protect: false };

const checking: pulumi.ResourceTransform = ({ props, opts }) =>
  props.kind === "DaemonSet" ? { props: checkingNode(props as ObjectSpec), opts } : undefined;

export function installExtension(scope: Scope, chart: ExtensionChart, at: Placement): void {
  const { name, parent, dependsOn, hooks, adopt } = at;
  const { id, source, namespace, values, args } = chart;
  const sign = extensionSign(id);
  scope.gate.declare("object", { object: sign, adopt: adopt === true });
  const owned = { [OWNER_ANNOTATION]: scope.ownerId() };

  const render = async (): Promise<Manifest[]> => (await chart.render()).map((one) => skipping(one, chart.skipSubnets));
  if (adopt) writeDataBeforeImport(scope, sign, render);
  const imported = importing(scope);
  const wiring: pulumi.ResourceTransform = ({ custom, props, opts }) => {
    if (!custom) return undefined;
    const rendered = props as ObjectSpec;
    const annotations = {
      ...annotationsFor(rendered),
      ...(isSameObject(rendered, sign) && owned),
      ...(scope.component.retains && RETAINED),
    };
    const retainOnDelete = scope.component.retains || isCrd(rendered) || undefined;
    return {
      props: wiredExtension(annotated(rendered, annotations), chart, scope.marks),
      opts: {
        ...pulumi.mergeOptions(opts, { hooks, ...(retainOnDelete && { retainOnDelete }) }),
        // Kubernetes fills a token's Secret, and an import records that.
        ignoreChanges: rendered.type === "kubernetes.io/service-account-token" ? ["data"] : replacingFields(rendered),
        ...(rendered.kind === "ConfigMap" && RECREATED),
      },
    };
  };
  const takingUp: pulumi.ResourceTransform = async (resource) => {
    const object = resource.props as ObjectSpec;
    const taken = adopt || isCrd(object) ? await imported(resource) : undefined;
    // Pulumi cannot replace what it imports. New data is written before the import.
    return taken && object.kind === "ConfigMap"
      ? { ...taken, opts: { ...taken.opts, ignoreChanges: ["data"] } }
      : taken;
  };
  const registered = registerChart(
    scope,
    name,
    {
      ...chartInputs(scope, source, args.source),
      name: EXTENSIONS[id].chart,
      resourcePrefix: name,
      namespace,
      values: scope.marks.secretIf(args.all, values),
      postRenderer: POST_RENDERER,
    },
    { parent, dependsOn, transforms: [checking, droppingLeftovers(scope), wiring, takingUp] },
  );
  if (id === "cni" && !scope.evidence.isPreview) void reportPluginFaults(scope, namespace, registered);
}

/** The CRD of links outlives the stack, as Linkerd's others do, and the next install takes it up again. */
function isCrd({ kind }: ObjectSpec): boolean {
  return kind === "CustomResourceDefinition";
}
