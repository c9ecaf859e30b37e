import assert from "node:assert/strict";
import { REAL_CHARTS } from "../../e2e/support/charts";
import { CONTENDERS, EARLIER } from "../contenders";

const PREVIEWS = 2;

/** In a new cluster, each contender installs Linkerd, previews, and updates with nothing to change. */
export async function mesh({ newSandbox }) {
  if (!REAL_CHARTS) return "LINKERD_CHARTS";
  const lifeOf = (name) => async () => {
    const sandbox = await newSandbox();
    const { install, preview, update, stateBytes } = await CONTENDERS[name](sandbox);
    const samples = [[`${name}, first install`, { ...(await install()), kilobytes: (await stateBytes?.()) / 1000 }]];
    const { items } = await sandbox.api.get("/apis/apps/v1/namespaces/linkerd/deployments");
    assert.deepEqual(
      items.map(({ status }) => status.readyReplicas),
      [3, 3, 3],
    );
    for (let run = 0; preview && run < PREVIEWS; run++) samples.push([`${name}, preview`, await preview()]);
    if (update) samples.push([`${name}, no change`, await update()]);
    await sandbox.stop();
    return samples;
  };
  const against = (other, work, atMost, field) => ({ of: `Mesh, ${work}`, to: `${other}, ${work}`, atMost, field });
  return {
    cases: Object.fromEntries(Object.keys(CONTENDERS).map((name) => [name, lifeOf(name)])),
    comparisons: [
      against(EARLIER, "preview", 0.5),
      against(EARLIER, "no change", 0.5),
      against(EARLIER, "first install", 0.6),
      against(EARLIER, "first install", 0.3, "kilobytes"),
      against("bare Charts", "preview", 0.8),
      against("Helm", "first install", 4.5),
      ...["preview", "first install"].map((work) => against("OpenTofu", work)),
    ],
  };
}
