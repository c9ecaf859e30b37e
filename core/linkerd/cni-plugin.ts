/** What the CNI plugin's chart lacks: any check that it fits a node, and a value for the subnets to skip. */
import type { Manifest } from "../kubernetes/manifest";
import { valueAt } from "../overlay/paths";

export const SKIP_SUBNETS = "proxyInit.skipSubnets";
/** The container that deletes a pod which has started ahead of the plugin. */
export const REPAIR_CONTAINER = "repair-controller";
const INSTALLER = "install-cni";
const CHECKER = "check-folders";
/** Half a minute of them. The first few fail on any node. */
const FAILED_PROBES = 6;
const CONFIG_MAP = "linkerd-cni-config";
const SHELL = "/bin/sh";
const SHARED_FIELDS = ["image", "imagePullPolicy", "env", "volumeMounts", "securityContext", "resources"];

/** A container runtime uses the first of these files. */
const FIND_CONFIG = `node=\${CONTAINER_MOUNT_PREFIX:-/host}
for file in "$node$DEST_CNI_NET_DIR"/*; do
  case $file in *.conf | *.conflist) config=$file && break ;; esac
done`;

/**
 * The pod has a network, so the right folders hold that network's files. With only the first folder right, the
 * installer would name a program that the runtime cannot find, and no pod could start on the node.
 */
const CHECK_FOLDERS = `${FIND_CONFIG}
for file in "$node$DEST_CNI_BIN_DIR"/*; do
  case \${file##*/} in '*' | linkerd-cni*) ;; *) program=$file ;; esac
done
refuse() { echo "A node has no CNI $1 in $2. Set the CNI chart's value $3 to the folder that its container runtime reads."; failed=1; }
[ -n "$config" ] || refuse configuration "$DEST_CNI_NET_DIR" destCNINetDir
[ -n "$program" ] || refuse plugins "$DEST_CNI_BIN_DIR" destCNIBinDir
[ -z "$failed" ]`;

const CHECK_INSTALLED = `${FIND_CONFIG}
[ -x "$node$DEST_CNI_BIN_DIR/linkerd-cni" ] && grep -q '"linkerd-cni"' "$config" && exit
echo "A node's CNI configuration does not call Linkerd's plugin. If this lasts, another program rewrites it. For Cilium, set cni.exclusive to false."
exit 1`;

interface Container {
  readonly name: string;
  readonly lifecycle?: { readonly preStop?: { readonly exec?: { readonly command: readonly string[] } } };
}

interface Template {
  readonly spec: { readonly initContainers?: readonly object[]; readonly containers: readonly Container[] };
}

/** The plugin's DaemonSet, whose pod installs nothing into wrong folders, and is ready only while the node calls the plugin. */
export function checkingNode<T extends { readonly kind: string; readonly spec?: unknown }>(object: T): T {
  if (object.kind !== "DaemonSet") return object;
  const { template } = object.spec as { template: Template };
  const { spec } = template;
  const installer = spec.containers.find(({ name }) => name === INSTALLER);
  // The chart's own use of a shell shows that the image has one.
  if (installer?.lifecycle?.preStop?.exec?.command[0] !== SHELL) return object;
  const check = {
    ...Object.fromEntries(Object.entries(installer).filter(([field]) => SHARED_FIELDS.includes(field))),
    name: CHECKER,
    command: [SHELL, "-c", CHECK_FOLDERS],
    terminationMessagePolicy: "FallbackToLogsOnError",
  };
  const readinessProbe = { exec: { command: [SHELL, "-c", CHECK_INSTALLED] }, periodSeconds: 5, timeoutSeconds: 5 };
  const containers = spec.containers.map((one) => (one === installer ? { readinessProbe, ...one } : one));
  const pod = { ...spec, initContainers: [...(spec.initContainers ?? []), check], containers };
  return { ...object, spec: { ...(object.spec as object), template: { ...template, spec: pod } } };
}

/** What those two checks say of the pods that run now. */
export function pluginFaults(pods: readonly Manifest[], events: readonly Manifest[]): string[] {
  const ofFolders = pods
    .flatMap((pod) => (valueAt(pod, "status", "initContainerStatuses") ?? []) as { name: string; ready: boolean }[])
    .filter(({ name, ready }) => name === CHECKER && !ready)
    .map((status) => valueAt(status, "lastState", "terminated", "message"));
  const ofProbes = events
    .filter(({ reason, count }) => reason === "Unhealthy" && Number(count) >= FAILED_PROBES)
    .filter((event) => pods.some(({ metadata }) => metadata.uid === valueAt(event, "involvedObject", "uid")))
    .map(({ message }) => message);
  return [...ofFolders, ...ofProbes].flatMap((text) => (typeof text === "string" ? text.trim() : []));
}

/** The plugin's ConfigMap, with the subnets that the init container would skip. Any other object stays as it is. */
export function skipping<T extends { kind: string; metadata: { name: string } }>(
  object: T,
  subnets: string | undefined,
): T {
  if (!subnets || object.kind !== "ConfigMap" || object.metadata.name !== CONFIG_MAP) return object;
  const { data } = object as T & { data: Record<string, string> };
  const config = JSON.parse(data.cni_network_config!);
  config.linkerd["subnets-to-ignore"] = subnets.split(",").map((subnet) => subnet.trim());
  return { ...object, data: { ...data, cni_network_config: JSON.stringify(config, undefined, 2) } };
}
