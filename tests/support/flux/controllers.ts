/** Flux's real controllers, outside the cluster, on a Git repository on loopback. `FLUX_CONTROLLERS` has them and their CRDs. */
import { once } from "node:events";
import * as fs from "node:fs";
import * as net from "node:net";
import * as path from "node:path";
import { eventually, tool } from "../../e2e/support";
import { succeed } from "../../e2e/support/checkout";
import { servePlainRepository } from "../git-server";

export const FLUX = process.env.FLUX_CONTROLLERS;
export const KUSTOMIZATIONS = "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations";
const SOURCE = "/apis/source.toolkit.fluxcd.io/v1/namespaces/flux-system/gitrepositories";

async function freeAddress() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

/** `checkout` becomes a clone of the repository. */
export async function startFlux(sandbox, checkout) {
  const { api, dir } = sandbox;
  for (const name of ["sops", "age-keygen"]) await tool(name);
  const run = (...command) => succeed(sandbox, checkout, ...command);
  const git = (...args) => run("git", "-c", "user.name=test", "-c", "user.email=test@example.test", ...args);
  const [bare, key, storage] = ["mesh.git", "age.agekey", "artifacts"].map((name) => path.join(dir, name));
  await run("age-keygen", "-o", key);
  await sandbox.createNamespace("flux-system");
  await run("kubectl", "-n", "flux-system", "create", "secret", "generic", "sops-age", `--from-file=${key}`);
  for (const command of [["create"], ["wait", "--for=condition=Established"]])
    await run("kubectl", ...command, "-f", path.join(FLUX, "crds"));
  await git("init", "--bare", "--initial-branch=main", bare);
  await git("init", "--initial-branch=main");
  const repository = await servePlainRepository(sandbox, bare);

  fs.mkdirSync(storage);
  const address = await freeAddress();
  function start(name, ...flags) {
    const log = fs.openSync(path.join(dir, `${name}.log`), "w");
    const quiet = ["--metrics-addr=0", "--health-addr=127.0.0.1:0"];
    sandbox.spawn(path.join(FLUX, `${name}-controller`), [...quiet, ...flags], {
      stdio: ["ignore", log, log],
      env: { RUNTIME_NAMESPACE: "flux-system" },
    });
  }
  start("source", `--storage-path=${storage}`, `--storage-addr=${address}`, `--storage-adv-addr=${address}`);
  start("kustomize", "--requeue-dependency=1s");
  const spec = { url: repository.url, ref: { branch: "main" }, interval: "1h" };
  await api.create(SOURCE, {
    apiVersion: "source.toolkit.fluxcd.io/v1",
    kind: "GitRepository",
    metadata: { name: "flux-system" },
    spec,
  });

  const poke = (at) =>
    api.patch(at, { metadata: { annotations: { "reconcile.fluxcd.io/requestedAt": new Date().toISOString() } } });
  const head = async () => (await git("--git-dir", bare, "rev-parse", "main")).trim();
  /** By the end of its name, what each Kustomization says of the newest commit. */
  async function states() {
    const revision = await head();
    const entries = (await api.list(KUSTOMIZATIONS)).map(({ metadata, status = {} }) => {
      const ready = status.conditions?.find(({ type }) => type === "Ready");
      const isDone =
        ready?.status === "True" &&
        status.lastAppliedRevision.endsWith(revision) &&
        status.observedGeneration === metadata.generation;
      return [metadata.name.replace(/^export-/, ""), isDone ? "ready" : (ready?.message ?? "new")];
    });
    return Object.fromEntries(entries);
  }
  return {
    start,
    states,
    git,
    recipient: (await run("age-keygen", "-y", key)).trim(),
    close: repository.close,
    pull: () => git("pull", "--ff-only", bare, "main"),
    async push(...paths) {
      await git("add", "--all", ...paths);
      await git("commit", "--allow-empty", "-m", "Update");
      await git("push", bare, "main");
      await poke(`${SOURCE}/flux-system`);
    },
    /** The one Kustomization that a user writes. */
    point: (folder) =>
      api.create(KUSTOMIZATIONS, {
        apiVersion: "kustomize.toolkit.fluxcd.io/v1",
        kind: "Kustomization",
        metadata: { name: "user" },
        spec: { sourceRef: { kind: "GitRepository", name: "flux-system" }, path: folder, interval: "1h", prune: true },
      }),
    /** Until each but those named has applied the newest commit. */
    settled: (...except) =>
      eventually(async () => {
        const all = await states();
        const waiting = Object.entries(all).filter(([name, state]) => state !== "ready" && !except.includes(name));
        if (waiting.length > 0 || Object.keys(all).length < 3) throw new Error(JSON.stringify(all, null, 2));
      }, 240_000),
    reconcile: (stage) => poke(`${KUSTOMIZATIONS}/export-${stage}`),
  };
}
