import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { STACKS_DIR } from "../../sandbox/paths";
import { family } from "../../sandbox/processes/tree";
import { stackFiles } from "../../sandbox/stack-files";
import { ROOT, ensureToolchain, eventually } from "./support";

const stackTexts = () => stackFiles().map(({ file }) => fs.readFileSync(file, "utf8"));

/** Reports its environment, leaves an orphan behind, and ends with the status that it reads. */
const SCRIPT = `
(sleep 600 >/dev/null 2>&1 & echo "orphan=$!")
env | grep -E '^(KUBECONFIG|PULUMI_|HELM_|https_proxy)'
echo "cwd=$PWD"
echo "server=$(kubectl config view -o 'jsonpath={.clusters[0].cluster.server}')"
echo "nodes=$(kubectl get nodes -o name | wc -l)"
if [ -f Pulumi.dev.yaml ]; then
  pulumi config set --stack dev --secret trustDomain edited.test
  echo "edited=$(pulumi config get --stack dev trustDomain)"
fi
echo ready
read status
[ "$status" = wait ] && sleep 600
exit $status`;

const USER_SETTINGS = {
  KUBECONFIG: "/users-own/kubeconfig",
  PULUMI_ACCESS_TOKEN: "users-own",
  PULUMI_BACKEND_URL: "file:///users-own",
  HELM_KUBECONTEXT: "users-own",
  https_proxy: "http://127.0.0.1:1/users-own",
};

describe("npm run sandbox", () => {
  const started = [];

  /** Starts the command in a process group of its own, as a terminal would. */
  async function launch(cwd = os.tmpdir()) {
    const child = spawn("npm", ["run", "--silent", "--prefix", ROOT, "sandbox", "--", "sh", "-c", SCRIPT], {
      cwd,
      env: { ...process.env, ...USER_SETTINGS },
      detached: true,
    });
    started.push(child);
    const exited = once(child, "exit");
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    await eventually(() => /^ready$/m.test(output) || child.exitCode !== null, 240_000);
    assert.match(output, /^ready$/m);

    const facts = Object.fromEntries(output.split("\n").map((line) => line.split("=")));
    const members = family(({ pid }) => pid === child.pid || pid === Number(facts.orphan));
    const commandOf = ({ pid }) => fs.readFileSync(`/proc/${pid}/cmdline`, "utf8");
    assert.ok(members.some((member) => commandOf(member).includes("kube-apiserver")));
    const owner = members.findLast((member) => /^[^\0]*node\0.*bootstrap\.js/.test(commandOf(member))).pid;
    const nothingLeft = () =>
      eventually(() => {
        assert.deepEqual(
          family(({ id }) => members.some((member) => member.id === id)),
          [],
        );
        assert.equal(fs.existsSync(path.dirname(facts.KUBECONFIG)), false);
      });
    return { child, exited, output, facts, owner, nothingLeft };
  }

  let original, finished, interrupted, orphaned, killed;
  before(async function () {
    if (process.platform !== "linux") this.skip();
    this.timeout(0);
    await ensureToolchain();
    original = stackTexts();
    [finished, interrupted, orphaned, killed] = await Promise.all([launch(), launch(), launch(), launch(STACKS_DIR)]);
  });
  after(() => started.forEach((child) => child.kill()));

  it("gives each of several at once a cluster of its own", () => {
    const all = [finished, interrupted, orphaned, killed].map(({ facts }) => facts);
    assert.equal(new Set(all.map(({ server }) => server)).size, 4);
    assert.deepEqual(
      all.map(({ nodes }) => nodes),
      ["3", "3", "3", "3"],
    );
  });

  it("runs in the caller's folder, without the caller's cluster, login or proxy", () => {
    assert.equal(finished.facts.cwd, fs.realpathSync(os.tmpdir()));
    assert.doesNotMatch(finished.output, /users-own/);
  });

  it("runs in a copy of the checkout when it is called from there, so that no edit reaches a stack file", () => {
    assert.equal(killed.facts.cwd, path.join(path.dirname(killed.facts.KUBECONFIG), "checkout", "stacks"));
    assert.equal(killed.facts.edited, "edited.test");
    assert.deepEqual(stackTexts(), original);
  });

  it("returns the command's exit status, and leaves nothing", async () => {
    finished.child.stdin.end("7\n");
    assert.deepEqual(await finished.exited, [7, null]);
    await finished.nothingLeft();
  });

  it("leaves nothing after Ctrl-C", async () => {
    process.kill(-interrupted.child.pid, "SIGINT");
    await interrupted.nothingLeft();
  });

  it("leaves nothing once npm has been killed", async () => {
    // Node closes the input of a child that ends, and the script must not take that as its cue.
    await new Promise((resolve) => orphaned.child.stdin.write("wait\n", resolve));
    orphaned.child.kill("SIGKILL");
    await orphaned.nothingLeft();
  });

  it("leaves nothing after SIGKILL, and the stack files as they were", async () => {
    process.kill(killed.owner, "SIGKILL");
    await killed.nothingLeft();
    assert.deepEqual(stackTexts(), original);
  });
});
