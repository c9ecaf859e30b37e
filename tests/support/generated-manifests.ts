import fc from "fast-check";
import { configMap, object, secret, service } from "./manifests";

const LOOK_ALIKES = "on no y ~ null 1.10 0755 0o7 0X1F 0b1 1_000 1e3 .5 .inf 1:30 2001-1-1 = << __proto__ --- ${a}";
const PIECES = [..."\n\n\r\t   #:-'\"\\{[&*!|>%@é😀a1\0\x7f\x85\xa0\u2028\ufeff", "---", "..."];

/** Text that YAML could take for something else. */
export const awkwardText = fc.oneof(
  fc.constantFrom(...LOOK_ALIKES.split(" ")),
  fc.string({ unit: fc.constantFrom(...PIECES), minLength: 1, maxLength: 6 }),
  fc.string({ unit: fc.constantFrom("a", "#", " ", "\n", "---", ": "), minLength: 1, maxLength: 8 }),
);

// Few names, so that references hit, miss and meet objects of other kinds.
const name = fc.constantFrom("a", "b", "c");
const some = (item) => fc.array(item, { minLength: 1, maxLength: 2 });
const named = fc.record({ name });
const RBAC = "rbac.authorization.k8s.io";
const REPOSITORIES = ["app", "app-two", "registry:5000/team/app"];
const digest = fc.constantFrom(`sha256:${"a".repeat(64)}`, `sha256:${"b".repeat(64)}`);
const maybe = (item) => fc.option(item, { nil: undefined, freq: 2 });

const image = fc
  .tuple(fc.constantFrom(...REPOSITORIES), fc.constantFrom("", ":1", ":v1.2"), maybe(digest))
  .map(([repository, tag, pinned]) => `${repository}${tag}${pinned ? `@${pinned}` : ""}`);

const container = fc.record({
  name,
  image,
  env: some(
    fc.record({ name, valueFrom: fc.oneof(fc.record({ configMapKeyRef: named }), fc.record({ secretKeyRef: named })) }),
  ),
  envFrom: some(fc.oneof(fc.record({ configMapRef: named }), fc.record({ secretRef: named }))),
});

const matchApp = { matchLabels: { app: "a" } };
const podSpec = fc.record({
  containers: some(container),
  initContainers: maybe(some(container)),
  serviceAccountName: name,
  priorityClassName: name,
  imagePullSecrets: some(named),
  topologySpreadConstraints: maybe(fc.constant([{ labelSelector: matchApp }])),
  affinity: maybe(
    fc.constant({ podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: matchApp }] } }),
  ),
  volumes: some(
    fc.oneof(
      fc.record({ configMap: named }),
      fc.record({ secret: fc.record({ secretName: name }) }),
      fc.record({ persistentVolumeClaim: fc.record({ claimName: name }) }),
      fc.record({
        projected: fc.record({ sources: fc.tuple(fc.record({ configMap: named }), fc.record({ secret: named })) }),
      }),
    ),
  ),
});
const template = podSpec.map((spec) => ({ metadata: { labels: { app: "a" } }, spec }));
const workload = (more = {}) => fc.record({ spec: fc.record({ selector: fc.constant(matchApp), template, ...more }) });
const spec = (fields) => fc.record({ spec: fc.record(fields) });
const constant = ({ apiVersion, kind, metadata, ...fields }) => [apiVersion, kind, fc.constant(fields)];

function kinds(namespace) {
  const subjects = some(fc.record({ kind: fc.constant("ServiceAccount"), name, namespace }));
  const roleRef = (...kinds) => fc.record({ apiGroup: fc.constant(RBAC), kind: fc.constantFrom(...kinds), name });
  const backend = fc.record({ service: named });
  const rules = some(
    fc.record({
      apiGroups: fc.constant([""]),
      resources: fc.constant(["configmaps", "secrets"]),
      resourceNames: some(name),
    }),
  );
  const namespaced = [
    ...[configMap("a"), secret("a"), service("a")].map(constant),
    ["v1", "ServiceAccount", fc.record({ imagePullSecrets: some(named) })],
    ["v1", "PersistentVolumeClaim", spec({ storageClassName: name, volumeName: name })],
    ["v1", "Pod", fc.record({ spec: podSpec })],
    ["apps/v1", "Deployment", workload()],
    ["apps/v1", "DaemonSet", workload()],
    [
      "apps/v1",
      "StatefulSet",
      workload({ serviceName: name, volumeClaimTemplates: some(spec({ storageClassName: name })) }),
    ],
    ["batch/v1", "Job", spec({ template })],
    ["batch/v1", "CronJob", spec({ jobTemplate: spec({ template }) })],
    ["policy/v1", "PodDisruptionBudget", spec({ selector: fc.constant(matchApp) })],
    [
      "networking.k8s.io/v1",
      "NetworkPolicy",
      fc.constant({ spec: { podSelector: {}, ingress: [{ from: [{ podSelector: matchApp }] }] } }),
    ],
    [
      "networking.k8s.io/v1",
      "Ingress",
      spec({
        defaultBackend: backend,
        tls: some(fc.record({ secretName: name })),
        rules: some(fc.record({ http: fc.record({ paths: some(fc.record({ backend })) }) })),
      }),
    ],
    [`${RBAC}/v1`, "Role", fc.record({ rules })],
    [`${RBAC}/v1`, "RoleBinding", fc.record({ subjects, roleRef: roleRef("Role", "ClusterRole") })],
  ];
  const webhooks = some(fc.record({ clientConfig: fc.record({ service: fc.record({ name, namespace }) }) }));
  const clusterScoped = [
    ["v1", "PersistentVolume", spec({ storageClassName: name })],
    ["storage.k8s.io/v1", "StorageClass", fc.constant({ provisioner: "example.test" })],
    ["scheduling.k8s.io/v1", "PriorityClass", fc.constant({ value: 1 })],
    [`${RBAC}/v1`, "ClusterRole", fc.constant({ rules: [] })],
    [`${RBAC}/v1`, "ClusterRoleBinding", fc.record({ subjects, roleRef: roleRef("ClusterRole") })],
    ["admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", fc.record({ webhooks })],
  ];
  const build =
    (id) =>
    ([apiVersion, kind, fields]) =>
      fc.tuple(id, fields).map(([id, fields]) => object(apiVersion, kind, id, fields));
  const qualified = fc.tuple(namespace, name).map((parts) => parts.join("/"));
  return fc.oneof(...namespaced.map(build(qualified)), ...clusterScoped.map(build(name)));
}

const overlay = fc.record({
  namePrefix: maybe(fc.constant("p-")),
  nameSuffix: maybe(fc.constant("-s")),
  namespace: maybe(fc.constantFrom("demo", "east")),
  labels: fc.array(
    fc.record({
      pairs: fc.constantFrom({ env: "on" }, { app: "1.10", "example.test/team": "x" }),
      includeTemplates: fc.boolean(),
      includeSelectors: fc.boolean(),
    }),
    { maxLength: 2 },
  ),
  images: fc.array(
    fc.record({
      name: fc.constantFrom(...REPOSITORIES),
      newName: maybe(fc.constantFrom(...REPOSITORIES)),
      newTag: maybe(fc.constantFrom("2", "1.10")),
      digest: maybe(digest),
    }),
    { maxLength: 3 },
  ),
});

/** Base manifests and an overlay that stay clear of Kustomize's documented quirks. */
export const environment = overlay
  .chain((changes) => {
    const selector = ({ kind, metadata }) => `${kind} ${metadata.name} ${changes.namespace ? "" : metadata.namespace}`;
    const objects = fc.uniqueArray(kinds(fc.constantFrom("east", "west")), { selector, minLength: 30, maxLength: 45 });
    return objects.map((all) => {
      const [base, resources] = [all.slice(5), all.slice(0, 5)];
      // Nothing refers to these kinds, so removing one leaves no dangling reference.
      const remove = base
        .filter(({ kind }) => ["Job", "Ingress"].includes(kind))
        .slice(0, 1)
        .map(({ apiVersion, kind, metadata }) => ({ apiVersion, kind, ...metadata }));
      return { base, overlay: { ...changes, resources, remove } };
    });
  })
  .map((generated) => JSON.parse(JSON.stringify(generated)));
