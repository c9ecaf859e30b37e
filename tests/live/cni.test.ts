import assert from "node:assert/strict";
import * as YAML from "yaml";
import { exitStatus } from "../../sandbox/processes";
import { eventually, PACKS } from "../e2e/support";
import { meshwright } from "../e2e/support/meshwright";
import { LIVE_NODE_POWER, switchNodes, workers } from "./cluster";
import { useLiveMesh } from "./mesh";
import { call, container, deployment, NAMESPACE } from "./traffic";

const MINUTE = 60_000;
const HOST = "kubernetes.io/hostname";
/** A node with this label has no plugin. */
const LATE = "example.com/late";
const VALUES = {
  ...YAML.parse(process.env.LIVE_CNI_VALUES ?? ""),
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: LATE, operator: "DoesNotExist" }] }],
    },
  },
};
const plugin = (more = {}) => ({ extensions: { cni: { values: { ...VALUES, ...more } } } });
const IDLE = container("trap exit TERM; sleep 3600 & wait");

(LIVE_NODE_POWER ? describe : describe.skip)(
  "the CNI plugin under traffic (needs LIVE_KUBECONFIG, LINKERD_CHARTS and LIVE_NODE_POWER)",
  function () {
    const live = useLiveMesh(this);
    const { assertUndisturbed, controlPlane, update, updateAsAdvised } = live;
    const kubectl = (command, input?) => live.cluster.kubectl(command, input);
    const podsOf = async (app) =>
      (await live.traffic.pods(NAMESPACE)).filter((pod) => pod.metadata.labels?.app === app);
    const firstContainers = async () =>
      [...(await podsOf("client")), ...(await podsOf("server"))].map(({ spec }) => spec.initContainers[0].name);
    let spare;

    /** Only a proxy can get an answer from the server. */
    async function assertMeshed(app) {
      await kubectl(`-n ${NAMESPACE} rollout status deployment/${app} --timeout=8m`);
      for (const { metadata } of await podsOf(app)) assert.equal(await answerTo(metadata.name), "");
      await kubectl(`-n ${NAMESPACE} delete deployment/${app} --cascade=foreground`);
    }
    const answerTo = async (pod) =>
      (await live.cluster.run("kubectl", ["-n", NAMESPACE, "exec", pod, "-c", "main", "--", "sh", "-c", call()]))
        .output;

    it("comes up with the mesh, whose pods then need no privileges", async () => {
      const [home, ...others] = await workers(live.cluster);
      spare = others.at(-1);
      await switchNodes(live.cluster, "stop", [spare]);
      await kubectl(`delete node ${spare}`);
      live.stack.configure(plugin());
      await live.stack.up(...PACKS);
      await live.traffic.start({ [HOST]: home });
      assert.deepEqual(await firstContainers(), Array(2).fill("linkerd-network-validator"));
      assert.match(await kubectl("get namespace linkerd --show-labels"), /enforce=restricted/);
      assert.match(await live.traffic.unmeshedAnswer(), /403/);
      assert.deepEqual((await live.traffic.take()).failures, []);
      const { code, output } = await meshwright(live.cluster, "status");
      assert.equal(code, 0, output);
    });

    it("meshes the pods that wait for a new node", () =>
      assertUndisturbed(async () => {
        await kubectl(`-n ${NAMESPACE} create -f -`, deployment("waiting", IDLE, { [HOST]: spare }));
        await kubectl(`-n ${NAMESPACE} scale deployment/waiting --replicas=2`);
        await eventually(async () => (await podsOf("waiting")).length === 2);
        await switchNodes(live.cluster, "start", [spare]);
        await assertMeshed("waiting");
      }));

    it("replaces a pod that has started ahead of it", () =>
      assertUndisturbed(async () => {
        await kubectl(`label node ${spare} ${LATE}=true`);
        await eventually(async () => !(await kubectl("-n linkerd-cni get pods -o wide")).includes(spare), 2 * MINUTE);
        await kubectl(`-n ${NAMESPACE} create -f -`, deployment("early", IDLE, { [HOST]: spare }));
        const hasFailed = ({ status }) => status.initContainerStatuses?.[0].restartCount > 0;
        await eventually(async () => (await podsOf("early")).some(hasFailed), 2 * MINUTE);
        await kubectl(`label node ${spare} ${LATE}-`);
        await assertMeshed("early");
      }));

    it("goes in two updates", () =>
      assertUndisturbed(async () => {
        await update({ controlPlane: controlPlane({ cniEnabled: false }) });
        await updateAsAdvised({ controlPlane: controlPlane(), extensions: undefined });
        assert.deepEqual(await firstContainers(), Array(2).fill("linkerd-init"));
        assert.doesNotMatch(await kubectl("get namespaces"), /linkerd-cni/);
      }));

    it("installs nothing into a wrong folder, says so, and leaves the mesh as it is", () =>
      assertUndisturbed(async () => {
        live.stack.configure(plugin({ destCNIBinDir: "/var/lib/elsewhere" }));
        const args = ["up", "--yes", "--skip-preview", "--non-interactive"];
        const child = live.cluster.spawn("pulumi", args, { cwd: live.stack.dir });
        const exit = exitStatus(child);
        let output = "";
        child.stdout.on("data", (text) => (output += text));
        const advice = /no CNI plugins in \/var\/lib\/elsewhere. Set the CNI chart's value destCNIBinDir/;
        await eventually(() => assert.match(output, advice), 3 * MINUTE).finally(() => child.kill("SIGINT"));
        assert.notEqual(await exit, 0, output);
        assert.match(await kubectl("-n linkerd get configmap linkerd-config -o yaml"), /cniEnabled: false/);
        assert.match(await live.traffic.unmeshedAnswer(), /403/);
      }));

    it("comes to a running mesh, and skips the subnets that the init container would", () =>
      assertUndisturbed(async () => {
        const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "skipped" }, spec: { containers: [IDLE] } };
        await kubectl(`-n ${NAMESPACE} create -f -`, pod);
        await kubectl(`-n ${NAMESPACE} wait pod/skipped --for=condition=Ready --timeout=2m`);
        assert.match(await answerTo("skipped"), /403/);
        const skipSubnets = `${await kubectl(`-n ${NAMESPACE} get pod/skipped -o jsonpath={.status.podIP}`)}/32`;
        await update({ ...plugin(), controlPlane: controlPlane({ proxyInit: { skipSubnets } }) });
        await live.traffic.restart("server", "client");
        assert.deepEqual(await firstContainers(), Array(2).fill("linkerd-network-validator"));
        assert.equal(await answerTo("skipped"), "");
        assert.match(await live.traffic.unmeshedAnswer(), /403/);
      }));
  },
);
