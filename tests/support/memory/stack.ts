/**
 * Updates in memory: Pulumi's mocks, with a state and a cluster that last from one program to the next. Hooks and
 * transforms do not run, and a chart is its `linkerd-config` and one workload.
 */
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import * as YAML from "yaml";
import { Run } from "../../../components/run/run";
import { fromBase64, toBase64 } from "../../../core/kubernetes/manifest";
import { RETAINED } from "../../../core/kubernetes/ownership";
import { InputError, REPORT_REFUSAL } from "../../../core/problems";
import { revealed } from "../../../core/secrets";
import { partsOf } from "../../../core/state";
import { linkerdMocks } from "../../../testing";
import * as pki from "../pki";
import { core, merged, MemoryCluster } from "./cluster";

const BY_PULUMI = { metadata: { managedFields: [{ manager: "pulumi-kubernetes", operation: "Apply" }] } };
/** When the data was written, long enough ago for every pod to have seen it. */
const DATA_FIELDS = { "f:data": { "f:ca-bundle.crt": {}, "f:tls.crt": {} }, "f:webhooks": {} };
const WRITTEN = {
  metadata: {
    managedFields: [{ ...BY_PULUMI.metadata.managedFields[0], time: new Date(0).toISOString(), fieldsV1: DATA_FIELDS }],
  },
};

function childrenOf({ name, namespace, values }) {
  const workload = (kind, own, spec = {}) => ({
    apiVersion: "apps/v1",
    kind,
    metadata: { name: own, namespace },
    spec,
  });
  if (name === "linkerd2-cni") return [workload("DaemonSet", "linkerd-cni")];
  if (name !== "linkerd-control-plane") return [];
  const data = { values: YAML.stringify({ linkerdVersion: "edge-26.6.3", ...values }) };
  return [
    core("ConfigMap", "linkerd-config", namespace, { data }),
    workload("Deployment", "linkerd-proxy-injector", { replicas: values.controllerReplicas ?? 1 }),
  ];
}

export class MemoryStack {
  cluster = new MemoryCluster(["kube-system", "default"].map((name) => core("Namespace", name)));
  /** By URN. */
  state = new Map();
  isStateDown = false;

  copy() {
    return Object.assign(new MemoryStack(), {
      cluster: new MemoryCluster(this.cluster.objects),
      state: new Map(this.state),
    });
  }

  /** Returns the refusal's message, if there is one. */
  async up(program) {
    const [before, registered, requests] = [new Map(this.state), new Set(), new Map()];
    let isRefused = false;
    const save = (urn, type, outputs, more = {}) => {
      registered.add(urn);
      this.state.set(urn, { ...partsOf(urn), urn, type, outputs, secrets: [], ...more });
    };
    const own = linkerdMocks();
    const newResource = async (args) => {
      const { urn, formerUrn, isKept, isRetained } = requests.get(args.type + args.name);
      const made = await own.newResource(args);
      const { inputs } = own.resources.findLast(({ type, name }) => type === args.type && name === args.name) ?? {};
      if (isRefused) return made;
      const last = before.get(urn) ?? before.get(formerUrn);
      if (last) this.state.delete(last.urn);
      if (args.type.endsWith(":Chart")) {
        save(urn, args.type, {});
        for (const child of childrenOf(inputs)) {
          const childUrn = `${urn.replace(/::[^:]*$/, "")}$kubernetes:v1:${child.kind}::${args.name}:${child.metadata.name}`;
          const annotations = { ...(isRetained && RETAINED) };
          const object = merged(child, {
            metadata: { annotations: { "linkerd.meshwright.io/retained": null, ...annotations } },
          });
          if (formerUrn) this.state.delete(childUrn.replace(args.name, partsOf(formerUrn).name));
          save(childUrn, `kubernetes:v1:${child.kind}`, this.cluster.apply(merged(BY_PULUMI, object)), { isRetained });
        }
      } else if (inputs.metadata) save(urn, args.type, await this.write(args.type, inputs), { isRetained });
      else if (!args.custom) save(urn, args.type, last?.outputs ?? {});
      else {
        const outputs =
          last && (isKept || isDeepStrictEqual(last.inputs, inputs)) ? last.outputs : { ...made.state, ...inputs };
        save(urn, args.type, outputs, { inputs });
        return { ...made, state: outputs };
      }
      return made;
    };
    const call = (args) => ((isRefused ||= args.token === REPORT_REFUSAL), own.call(args));
    await pulumi.runtime.setMocks({ newResource, call }, "project", "stack", false);

    // Mocks are not told a resource's parent or options.
    const monitor = pulumi.runtime.getMonitor();
    const register = monitor.registerResource.bind(monitor);
    const renames = [];
    monitor.newUrn = (parent, type, name) =>
      `urn:pulumi:stack::project::${/pulumi:Stack::|^$/.test(parent) ? "" : `${partsOf(parent).lineage}$`}${type}::${name}`;
    monitor.registerResourceOutputs = (request, done) => {
      const saved = this.state.get(request.getUrn());
      const outputs = revealed(request.getOutputs().toJavaScript());
      if (saved && !isRefused) this.state.set(saved.urn, { ...saved, outputs });
      done(null, {});
    };
    monitor.registerResource = (request, done) => {
      const [name, parent] = [request.getName(), request.getParent()];
      const urn = monitor.newUrn(parent, request.getType(), name);
      const aliases = request.getAliasesList().map((alias) => alias.getSpec().getName());
      renames.push(...aliases.map((old) => [name, old]));
      const formerUrn = renames.map(([now, old]) => urn.replace(`::${now}`, `::${old}`)).find((one) => before.has(one));
      const isRetained = request.getRetainondelete() || requests.get(parent)?.isRetained;
      const seen = { urn, formerUrn, isRetained, isKept: request.getIgnorechangesList().length > 0 };
      requests.set(request.getType() + name, seen).set(urn, seen);
      register(request, done);
    };
    Run.current().surroundings = {
      readState: async () => (this.isStateDown ? Promise.reject(new Error("503")) : [...before.values()]),
      connect: () => this.cluster.read("connect", "Kubernetes", this.cluster),
    };

    try {
      program();
      await own.settled();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      await own.settled().catch(() => {});
      return error.message;
    }
    for (const { urn, type, outputs, isRetained } of [...this.state.values()].filter(
      ({ urn }) => !registered.has(urn),
    )) {
      this.state.delete(urn);
      if (outputs.metadata && !isRetained && !type.endsWith("Patch")) await this.cluster.remove(outputs);
    }
  }

  async write(type, inputs) {
    const live = this.cluster.find(inputs);
    const isHolder = live && ["Secret", "ConfigMap"].includes(inputs.kind) && !type.endsWith("Patch");
    const released = !type.endsWith("Patch") && {
      metadata: { annotations: { "linkerd.meshwright.io/retained": null } },
    };
    const object = this.cluster.apply(
      merged({ ...merged(WRITTEN, released || {}) }, isHolder ? { ...inputs, data: live.data } : inputs),
    );
    if (inputs.kind === "Certificate") await this.actAsCertManager(object);
    return object;
  }

  /** As under `--enable-certificate-owner-ref`, after which the Secret goes with its Certificate. */
  async actAsCertManager(certificate) {
    const { apiVersion, kind, metadata, spec } = certificate;
    if (certificate.status?.issued === JSON.stringify(spec)) return;
    const { data } = this.cluster.find(core("Secret", spec.issuerRef.name, metadata.namespace));
    const [certPem, privateKeyPem] = [data["tls.crt"], data["tls.key"]].map(fromBase64);
    const parent = await pki.load({ certPem, privateKeyPem });
    const issued = await (spec.isCA
      ? pki.issuer(parent, { name: spec.dnsNames[0] })
      : pki.serving(parent, spec.dnsNames[0]));
    this.cluster.apply(
      core("Secret", spec.secretName, metadata.namespace, {
        metadata: { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] },
        data: { "tls.crt": toBase64(`${issued.certPem}${certPem}`), "tls.key": toBase64(issued.privateKeyPem) },
      }),
    );
    const status = { issued: JSON.stringify(spec), conditions: [{ type: "Ready", status: "True" }] };
    this.cluster.apply({ ...certificate, status });
  }
}
