import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as os from "node:os";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as YAML from "yaml";
import { eventually } from "../../sandbox/eventually";
import { isRunning } from "../../sandbox/lock";
import { ROOT } from "../../sandbox/paths";
import { Processes } from "../../sandbox/processes";
import { SALT, useSandboxPassphrase } from "../../sandbox/stack-files";
import { ensure } from "../../sandbox/toolchain/install";
import { download } from "../../sandbox/toolchain/steps";
import { Mounts } from "../../sandbox/webhooks/mounts";

describe("the sandbox's parts", () => {
  let dir, env;
  beforeEach(() => {
    dir = fs.mkdtempSync(path.join(os.tmpdir(), "sandbox-test-"));
    env = process.env;
    process.env = { ...env, SANDBOX_CACHE: dir, SANDBOX_OFFLINE: "" };
  });
  afterEach(() => {
    process.env = env;
    fs.rmSync(dir, { recursive: true });
  });

  /** Runs a script in another process, until it prints something. */
  async function elsewhere(script) {
    const args = ["-r", "ts-node/register/transpile-only", "-e", `${script}; process.stdin.resume()`];
    const child = spawn(process.execPath, args, { cwd: ROOT, env: process.env, stdio: ["pipe", "pipe", "inherit"] });
    await once(child.stdout, "data");
    return child;
  }

  describe("installing a package", () => {
    const quiet = () => {};
    const route = (recipe, install, online = false) => ({
      description: recipe,
      expectedTime: "1 s",
      recipe,
      install,
      online,
    });
    const writes = (text) => async (folder) => fs.writeFileSync(path.join(folder, "tool"), text);
    const fails = (message) => () => Promise.reject(new Error(message));
    const tool = (...routes) => ({ name: "tool", folder: ".", advice: "install it", routes });
    const content = async (wanted) => fs.readFileSync(path.join(await ensure(wanted, quiet), "tool"), "utf8");

    it("prefers a copy that the machine has", async () => {
      assert.equal(await ensure({ ...tool(route("a", fails("unused"))), installed: async () => "/opt" }), "/opt");
    });

    it("takes the first route that works, and from then on the cache", async () => {
      assert.equal(
        await content(tool(route("a", fails("closed")), route("b", writes("b")), route("c", writes("c")))),
        "b",
      );
      assert.equal(await content(tool(route("a", writes("a")), route("b", writes("again")))), "b");
    });

    it("says why each route failed, and what to install", async () => {
      process.env.SANDBOX_OFFLINE = "1";
      await assert.rejects(
        content(tool(route("download", writes("online"), true), route("build", fails("go is not on PATH")))),
        /download: skipped, because SANDBOX_OFFLINE.*\n- build: go is not on PATH\nTo fix: install it/,
      );
      assert.deepEqual(fs.readdirSync(dir), []);
    });

    it("installs once for two callers at once", async () => {
      let installs = 0;
      const slow = tool(route("a", (folder) => sleep(50).then(() => writes(`${++installs}`)(folder))));
      assert.deepEqual(await Promise.all([content(slow), content(slow)]), ["1", "1"]);
    });

    it("waits for another process, and starts afresh if that one is killed", async () => {
      const other =
        await elsewhere(`require("./sandbox/toolchain/install").ensure({ name: "tool", folder: ".", routes: [{
        recipe: "a", install: (dir) => new Promise(() => { fs.writeFileSync(dir + "/tool", "half"); console.log("busy"); }),
      }] }, () => {})`);
      const mine = content(tool(route("a", writes("whole"))));
      const early = await Promise.race([mine, sleep(300, "waiting")]);
      other.kill("SIGKILL");
      assert.deepEqual([early, await mine], ["waiting", "whole"]);
      assert.equal(fs.readdirSync(dir).length, 2, "only the link and its folder");
    });
  });

  it("downloads a file, and gives up on an error or on silence", async () => {
    const server = http.createServer(({ url }, response) => {
      if (url !== "/silent") response.writeHead(url === "/file" ? 200 : 404).end("content");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const file = path.join(dir, "file");
    const get = (name, ms?) => download(`http://127.0.0.1:${server.address().port}/${name}`, file, ms);
    try {
      await get("file");
      assert.equal(fs.readFileSync(file, "utf8"), "content");
      await assert.rejects(get("missing"), /status 404/);
      await assert.rejects(get("silent", 50), /no answer/);
    } finally {
      server.close().closeAllConnections();
    }
  });

  describe("running a program", () => {
    const processes = new Processes(process.env);

    it("gives its streams and its status as a shell would", async () => {
      const { code, stdout, stderr } = await processes.run("sh", ["-c", "cat; echo $X >&2; exit 3"], {
        input: "in",
        env: { X: "x" },
      });
      assert.deepEqual([code, stdout, stderr], [3, "in", "x\n"]);
      assert.equal((await processes.run("sh", ["-c", "kill -TERM $$"])).code, 143);
      assert.equal((await processes.run(path.join(dir, "missing"))).code, 127);
    });

    it("ends what the program left behind", async () => {
      const { stdout } = await processes.run("sh", ["-c", "sleep 600 & echo $!"]);
      await eventually(() => !isRunning(Number(stdout)));
    });
  });

  it("replaces the user's own secrets settings in a copy of a stack file", () => {
    const file = path.join(dir, "Pulumi.dev.yaml");
    fs.writeFileSync(file, "secretsprovider: awskms://key\nencryptedkey: mine\nconfig:\n  a:b: 1\n");
    useSandboxPassphrase(file);
    assert.deepEqual(YAML.parse(fs.readFileSync(file, "utf8")), { encryptionsalt: SALT, config: { "a:b": 1 } });
  });

  describe("a mounted Secret", () => {
    let delay, mounts;
    beforeEach(
      () =>
        (mounts = new Mounts(
          () => delay,
          () => {},
        )),
    );
    const set = (text, { name = "hook-k8s-tls", keys = ["tls.crt", "tls.key"], deleted = false } = {}) => {
      const data = Object.fromEntries(keys.map((key) => [key, Buffer.from(text).toString("base64")]));
      mounts.observe("secrets", { metadata: { namespace: "ns", name }, data }, deleted);
    };
    const served = () => mounts.servingPair({ namespace: "ns", name: "hook" })?.cert;

    it("shows its first content at once, and a change to a new pod at once", () => {
      delay = 60_000;
      ["", "first", "second"].forEach((text) => set(text));
      assert.equal(served(), "first");
      mounts.remount();
      assert.equal(served(), "second");
    });

    it("never goes back to an older change", async () => {
      for (const [text, ms] of [
        ["first", 0],
        ["slow", 30],
        ["fast", 0],
      ]) {
        delay = ms;
        set(text);
      }
      await sleep(60);
      assert.equal(served(), "fast");
    });

    it("outlives its deletion until the pod is replaced", () => {
      set("first");
      set("first", { deleted: true });
      assert.equal(served(), "first");
      mounts.remount();
      assert.equal(served(), undefined);
    });

    it("may have the names of Linkerd 2.8", () => {
      set("legacy", { name: "hook-tls", keys: ["crt.pem", "key.pem"] });
      assert.equal(served(), "legacy");
    });
  });
});
