import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { hasProxy } from "../../core/linkerd/injection";
import { eventually } from "../e2e/support";
import { EXEMPTION_LABEL } from "../e2e/support/mesh";
import { LIVE_NODE_POWER, switchNodes, workers } from "./cluster";
import { useLiveMesh } from "./mesh";
import { NAMESPACE } from "./traffic";

const MINUTE = 60_000;
const INJECTOR = "mutatingwebhookconfiguration linkerd-proxy-injector-webhook-config";
const DNS = "-n kube-system -l k8s-app=kube-dns";
const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp && status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

(LIVE_NODE_POWER ? describe : describe.skip)(
  "prod on three nodes (needs LIVE_KUBECONFIG, LINKERD_CHARTS and LIVE_NODE_POWER)",
  function () {
    const live = useLiveMesh(this, {});
    const kubectl = (command) => live.cluster.kubectl(command);
    const get = async (what) => JSON.parse(await kubectl(`get ${what} -o json`)).items;
    const countReady = async (pods) => (await sleep(1000), await get(`pods ${pods}`)).filter(isReady).length;
    const power = (action, ...names) => switchNodes(live.cluster, action, names);
    let nodes;

    /** Every pod is made anew, as when a node pool is replaced. So each must pass admission while no injector runs. */
    async function replaceAllNodes() {
      await power("stop", ...nodes);
      for (const node of nodes) await kubectl(`delete pods -A --field-selector spec.nodeName=${node} --force`);
      await power("start", ...nodes);
    }
    async function assertRecovers() {
      const isWhole = async () =>
        (await countReady(DNS)) > 0 &&
        (await countReady("-n linkerd")) === 9 &&
        (await countReady(`-n ${NAMESPACE}`)) === 2;
      await eventually(async () => {
        await live.traffic.follow();
        return isWhole();
      }, 8 * MINUTE);
      // A pod without a proxy would have stayed.
      assert.deepEqual((await get(`pods -n ${NAMESPACE}`)).map(hasProxy), [true, true]);
    }
    async function assertNoRequestFails(work) {
      await live.traffic.take();
      await work();
      const { total, failures } = await live.traffic.take();
      console.log(`      ${failures.length} of ${total} requests failed`);
      assert.deepEqual(failures, []);
    }

    it("spreads each part of the control plane over them", async () => {
      nodes = await workers(live.cluster);
      assert.equal(nodes.length, 3, "This needs three nodes that take pods, beside the API server's.");
      await live.update({});
      const places = (await get("pods -n linkerd")).map(({ spec }) => spec.nodeName);
      assert.deepEqual(places.sort(), nodes.flatMap((node) => [node, node, node]).sort());
      await live.traffic.start({ "kubernetes.io/hostname": nodes[0] });
    });

    it("fails no request when another node is lost, and admits pods once Kubernetes has noticed", () =>
      assertNoRequestFails(async () => {
        await power("stop", nodes[1]);
        await eventually(async () => (await countReady("-n linkerd")) === 6, 3 * MINUTE);
        await eventually(() => live.traffic.admit(10), MINUTE);
        await power("start", nodes[1]);
        await assertRecovers();
      }));

    it("fails no request while another node is drained", () =>
      assertNoRequestFails(async () => {
        await kubectl(`drain ${nodes[2]} --ignore-daemonsets --delete-emptydir-data --timeout=5m`);
        await live.traffic.admit(10);
        await kubectl(`uncordon ${nodes[2]}`);
        await assertRecovers();
      }));

    it("comes back with no help after all three are replaced at once", async () => {
      await replaceAllNodes();
      await assertRecovers();
      await assertNoRequestFails(() => sleep(5000));
    });

    it("stays locked out under the Terraform module's webhook, until the manual's repair", async () => {
      const patch = (field, value) =>
        kubectl(
          `patch ${INJECTOR} --type=json -p ${JSON.stringify([{ op: "replace", path: `/webhooks/0/${field}`, value }])}`,
        );
      await patch("namespaceSelector", {
        matchExpressions: [{ key: EXEMPTION_LABEL, operator: "NotIn", values: ["disabled"] }],
      });
      await kubectl(`label namespace kube-system ${EXEMPTION_LABEL}-`);
      await replaceAllNodes();
      await sleep(2 * MINUTE);
      assert.deepEqual(
        [await get(`pods ${DNS}`), await countReady("-n linkerd -l linkerd.io/control-plane-component=proxy-injector")],
        [[], 0],
      );
      assert.match(await kubectl("-n kube-system get events"), /failed calling webhook "linkerd-proxy-injector/);

      await patch("failurePolicy", "Ignore");
      await live.stack.up("--skip-preview", "--refresh");
      await eventually(async () => (await countReady(DNS)) > 0 && (await countReady("-n linkerd")) === 9, 8 * MINUTE);
    });
  },
);
