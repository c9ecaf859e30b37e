import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { AT_CLOSE, useLiveMesh } from "./mesh";
import { NAMESPACE } from "./traffic";

const { LIVE_NODE_SHELL } = process.env;
const FIREWALL = "OUTPUT -p tcp -m multiport --dports 8443,9443 -j DROP";
const [LEAST_ROLLS, MOST_ROLLS] = [10, 40];
const [LEAST_ADMISSIONS, MOST_ADMISSIONS, AT_ONCE] = [2000, 50_000, 10];

describe("admission on a real node (needs LIVE_KUBECONFIG and LINKERD_CHARTS)", function () {
  const live = useLiveMesh(this);

  it("stays open if a firewall keeps the API server from the injector (needs LIVE_NODE_SHELL)", async function () {
    if (!LIVE_NODE_SHELL) this.skip();
    const { cluster, stack, traffic } = live;
    const iptables = async (action) => {
      const { code, output } = await cluster.run("sh", ["-c", `${LIVE_NODE_SHELL} iptables ${action} ${FIREWALL}`]);
      assert.equal(code, 0, output);
    };
    await iptables("-I");
    try {
      const { code, output } = await stack.pulumi("up", "--yes", "--skip-preview");
      assert.notEqual(code, 0, output);
      assert.match(output, /does not answer before the timeout. Allow TCP 8443 and 9443 from the API server/);
      await cluster.kubectl(`create namespace ${NAMESPACE}`);
      assert.match(await traffic.unmeshedAnswer(), /bad address/);
      await cluster.kubectl(`delete namespace ${NAMESPACE}`);
    } finally {
      await iptables("-D");
    }
  });

  it(`drops only calls on a closing connection while the control plane rolls ${LEAST_ROLLS} times or more`, async () => {
    const { cluster, stack, traffic } = live;
    await stack.up("--skip-preview");
    await cluster.kubectl(`create namespace ${NAMESPACE}`);
    await traffic.settled("linkerd");
    const refusals = [];
    let [admissions, rolls, isRolling] = [0, 0, true];
    const admitting = (async () => {
      for (; isRolling && admissions < MOST_ADMISSIONS; admissions += 3 * AT_ONCE)
        await Promise.all([traffic.admit(AT_ONCE).catch(({ message }) => refusals.push(message)), sleep(1000)]);
    })();
    try {
      // How many admissions fit into a roll depends on the machine.
      for (; rolls < MOST_ROLLS && (rolls < LEAST_ROLLS || admissions < LEAST_ADMISSIONS); rolls++) {
        await cluster.kubectl("-n linkerd rollout restart deployment");
        await traffic.settled("linkerd");
      }
    } finally {
      isRolling = false;
      await admitting;
    }
    console.log(`      ${refusals.length} of ${admissions} admissions failed in ${rolls} rolls`);
    for (const message of refusals) console.log(`      ${message.trim()}`);
    assert.deepEqual(
      refusals.filter((message) => !AT_CLOSE.test(message)),
      [],
    );
    assert.ok(refusals.length < admissions / 200);
    assert.ok(admissions >= LEAST_ADMISSIONS, "Too few admissions to judge by.");
  });
});
