/** The command `meshwright`, and meshed workloads for it to work on. */
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { watch } from "../../../sandbox/cluster/watch";
import { eventually, ROOT } from ".";

export const MESHWRIGHT = path.join(ROOT, "dist/cli/index.js");

export const meshwright = (workspace, args, options = {}) =>
  workspace.run(process.execPath, [MESHWRIGHT, ...args.split(" ")], options);

/** The exit code, beside what `--json` says of the one cluster. */
export async function asJson(workspace, args, options = {}) {
  const { code, stdout, output } = await meshwright(workspace, `${args} --json`, options);
  if (!stdout) throw new Error(output);
  return { code, ...JSON.parse(stdout).clusters[0] };
}

export function template(app, { annotations = {}, labels = {}, spec = {} } = {}) {
  return {
    metadata: { labels: { app, ...labels }, annotations: { "linkerd.io/inject": "enabled", ...annotations } },
    spec: { containers: [{ name: "app", image: "app" }], ...spec },
  };
}

export const workloadPath = (kind, name = "", namespace = "apps") =>
  `/apis/apps/v1/namespaces/${namespace}/${kind.toLowerCase()}s${name && `/${name}`}`;

/** Resolves once its pods are ready. */
export async function createWorkload({ api }, kind, name, spec = {}, namespace = "apps") {
  const selector = { matchLabels: { app: name } };
  const made = await api.create(workloadPath(kind, "", namespace), {
    metadata: { name },
    spec: { selector, template: template(name), ...spec },
  });
  await eventually(async () => {
    const { status } = await api.get(workloadPath(kind, name, namespace));
    return (status.readyReplicas ?? status.numberReady) === (made.spec.replicas ?? 3);
  }, 60_000);
  return made;
}

export const podsOf = ({ api }, app, namespace = "apps") =>
  api.list(`/api/v1/namespaces/${namespace}/pods${app ? `?labelSelector=app%3D${app}` : ""}`);

/** By the label `app`: the fewest ready pods, and the most pods that are not ending, from now on. */
export async function watchExtremes({ api }, namespace, signal) {
  const path = `/api/v1/namespaces/${namespace}/pods`;
  const pods = new Map((await api.list(path)).map((pod) => [pod.metadata.uid, pod]));
  const extremes = {};
  let seen = 0;
  watch(api, path, signal, (pod, deleted) => {
    seen++;
    if (deleted || pod.metadata.deletionTimestamp) pods.delete(pod.metadata.uid);
    else pods.set(pod.metadata.uid, pod);
    const { app } = pod.metadata.labels;
    const own = [...pods.values()].filter(({ metadata }) => metadata.labels.app === app);
    const { fewest = Infinity, most = 0 } = extremes[app] ?? {};
    const ready = own.filter(({ status }) => status.phase === "Running");
    extremes[app] = { fewest: Math.min(fewest, ready.length), most: Math.max(most, own.length) };
  });
  await eventually(() => seen >= pods.size);
  return extremes;
}

/** The path of a kubeconfig that acts as another user. */
export function kubeconfigAs({ kubeconfig, dir }, user) {
  const config = YAML.parse(fs.readFileSync(kubeconfig, "utf8"));
  config.users[0].user.as = user;
  const file = path.join(dir, user.replaceAll(":", "-"));
  fs.writeFileSync(file, YAML.stringify(config));
  return file;
}

/** A kind that takes any spec, as a stand-in for another project's. */
export async function serveKind(
  { api },
  group,
  kind,
  version = "v1",
  scope = "Namespaced",
  plural = `${kind.toLowerCase()}s`,
) {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema }],
    },
  });
  await eventually(async () => !!(await api.get(`/apis/${group}/${version}/${plural}`)));
}

export const serveAlerts = (sandbox) => serveKind(sandbox, "monitoring.coreos.com", "PrometheusRule");
export const ALERTS = "/apis/monitoring.coreos.com/v1/namespaces/linkerd/prometheusrules/linkerd-alerts";
