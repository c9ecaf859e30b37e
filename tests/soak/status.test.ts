import assert from "node:assert/strict";
import * as YAML from "yaml";
import { eventually, useSandbox } from "../e2e/support";
import { REAL_CHARTS } from "../e2e/support/charts";
import { helmInstall } from "../e2e/support/helm";
import { PATHS, untilInjecting } from "../e2e/support/mesh";
import { asJson } from "../e2e/support/meshwright";
import { CONFIG } from "../e2e/support/running";
import * as pki from "../support/pki";
import { INJECTED, marked, NAMESPACES, PODS } from "../support/seeded-pods";

const { LINKERD_CLI, LINKERD_CONTROLLER } = process.env;
const COMPONENTS = ["identity", "destination", "proxy-injector"];
const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const deployment = (component) => `/apis/apps/v1/namespaces/linkerd/deployments/linkerd-${component}`;

(REAL_CHARTS && LINKERD_CLI && LINKERD_CONTROLLER ? describe : describe.skip)(
  "status, beside Linkerd's own programs",
  () => {
    const sandbox = useSandbox();
    const status = () => asJson(sandbox(), "status --propagation-seconds 0");
    const errors = async () => (await sandbox().linkerdCheck()).filter(({ result }) => result === "error");
    let api;

    before(async () => {
      ({ api } = sandbox());
      await helmInstall(sandbox(), REAL_CHARTS, await pki.chartIdentity(await pki.root()), "--wait");
      await untilInjecting(sandbox(), "default");
    });

    /** Each of these breaks the mesh, and returns the repair. */
    const removing = (path) => async () => {
      const { metadata, status: _, ...object } = await api.get(path);
      await api.delete(path);
      await eventually(async () => !(await api.get(path)));
      const { name, labels, annotations } = metadata;
      return () => api.create(path.replace(/\/[^/]+$/, ""), { ...object, metadata: { name, labels, annotations } });
    };
    const scaling = (component) => async () => {
      await api.patch(deployment(component), { spec: { replicas: 0 } });
      await eventually(async () => (await api.list("/api/v1/namespaces/linkerd/pods")).length < COMPONENTS.length);
      return () => api.patch(deployment(component), { spec: { replicas: 1 } });
    };
    const configuring = (change) => async () => {
      const { data } = await api.get(CONFIG);
      const values = YAML.parse(data.values);
      change(values);
      await api.patch(CONFIG, { data: { values: YAML.stringify(values, { version: "1.1" }) } });
      return () => api.patch(CONFIG, { data });
    };
    const networks = (index) =>
      configuring((values) => (values.clusterNetworks = values.clusterNetworks.split(",")[index]));

    const FAULTS = {
      ...Object.fromEntries(COMPONENTS.map((component) => [`no pod of ${component}`, scaling(component)])),
      "no identity Deployment": removing(deployment("identity")),
      "no injector configuration": removing(PATHS.injector),
      "no linkerd-config": removing(CONFIG),
      "no issuer": removing(PATHS.issuer),
      "no ServiceAccount": removing("/api/v1/namespaces/linkerd/serviceaccounts/linkerd-destination"),
      "no ClusterRole": removing(`${RBAC}/clusterroles/linkerd-linkerd-identity`),
      "no ClusterRoleBinding": removing(`${RBAC}/clusterrolebindings/linkerd-linkerd-proxy-injector`),
      "no Server CRD": removing("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/servers.policy.linkerd.io"),
      "no Service range in clusterNetworks": networks(0),
      "no pod range in clusterNetworks": networks(1),
      "a value of the wrong type": configuring((values) => (values.highAvailability = "true")),
    };

    for (const [title, breakIt] of Object.entries(FAULTS)) {
      it(`fails with linkerd check for ${title}, and passes with it after the repair`, async () => {
        const repair = await breakIt();
        try {
          assert.notDeepEqual(await errors(), []);
          assert.equal((await status()).code, 1);
        } finally {
          await repair();
        }
        await eventually(async () => (assert.deepEqual((await status()).findings, []), true), 60_000);
        assert.deepEqual(await errors(), []);
      });
    }

    it(`agrees with the injector on which of ${PODS.length} pods should have a proxy`, async () => {
      const post = (pod, query = "") => api.create(`/api/v1/namespaces/${pod.metadata.namespace}/pods${query}`, pod);
      for (const [name, metadata] of Object.entries(NAMESPACES)) {
        await sandbox().createNamespace(name);
        await api.patch(`/api/v1/namespaces/${name}`, { metadata });
      }
      sandbox().webhooks.stop();
      for (const pod of PODS) await post({ ...pod, spec: { ...pod.spec, schedulerName: "none" } });
      sandbox().webhooks.start();

      const found = {};
      for (const isProjected of [true, false]) {
        await configuring((values) => (values.identity.serviceAccountTokenProjection = isProjected))();
        const tokenless = { spec: { automountServiceAccountToken: false } };
        await untilInjecting(sandbox(), "default");
        await eventually(async () => (await sandbox().admit("default", tokenless)).injected === isProjected);
        const injected = [];
        for (const pod of PODS) {
          const { metadata } = await post({ ...pod, metadata: { ...pod.metadata, name: "trial" } }, "?dryRun=All");
          if (metadata.annotations?.["linkerd.io/created-by"]) injected.push(pod.metadata.name);
        }
        found[isProjected] = marked(injected);
        assert.equal(marked((await status()).workloads.map(({ name }) => name)), found[isProjected]);
      }
      assert.deepEqual(found, INJECTED);
    });
  },
);
