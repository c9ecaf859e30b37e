/** A Pulumi backend on a real S3 server on loopback, behind a proxy that can fail reads of a stack's state. */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as path from "node:path";
import getPort from "get-port";
import { eventually, tool } from ".";

const HOST = "127.0.0.1";
const BUCKET = "state";
const SERVERS = ["master", "volume", "filer", "s3"];
const STATE = /\/\.pulumi\/stacks\/[^?]+\.json(\?|$)/;

/** Resolves to the port of a SeaweedFS that has the bucket, and one user. */
async function startServer(workspace, credentials) {
  const dir = fs.mkdtempSync(path.join(workspace.dir, "s3-"));
  const users = path.join(dir, "users.json");
  const actions = ["Admin", "Read", "Write", "List"];
  fs.writeFileSync(users, JSON.stringify({ identities: [{ name: "sandbox", credentials: [credentials], actions }] }));
  const ports = {};
  for (const server of SERVERS)
    for (const flag of [`${server}.port`, `${server}.port.grpc`]) ports[flag] = await getPort({ host: HOST });
  const flags = {
    ...ports,
    dir,
    ip: HOST,
    "ip.bind": HOST,
    s3: true,
    "s3.config": users,
    "s3.port.iceberg": 0,
    "s3.localSocket": path.join(dir, "s3.sock"),
    "filer.localSocket": path.join(dir, "filer.sock"),
    "master.peers": "none",
    "master.telemetry": false,
    "master.volumeSizeLimitMB": 1000,
    "volume.max": 20,
    "volume.minFreeSpace": "100MiB",
  };
  const args = Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`);
  const log = fs.openSync(path.join(workspace.dir, "s3.log"), "a");
  const weed = workspace.spawn(await tool("weed"), ["server", ...args], {
    stdio: ["ignore", log, log],
    env: { HOME: dir },
  });
  fs.closeSync(log);
  // No flag moves these sockets.
  weed.once("exit", () => {
    for (const server of SERVERS)
      fs.rmSync(`/tmp/seaweedfs-${server}-grpc-${ports[`${server}.port.grpc`]}.sock`, { force: true });
  });

  // A bucket is a folder of the filer's. The file shows that a volume is ready too.
  await eventually(async () => {
    const file = `http://${HOST}:${ports["filer.port"]}/buckets/${BUCKET}/ready`;
    const response = await fetch(file, { method: "PUT", body: "ready" });
    assert.ok(response.ok, await response.text());
    await fetch(`http://${HOST}:${ports["s3.port"]}/status`);
  }, 60_000);
  return ports["s3.port"];
}

export async function startS3(workspace, signal) {
  const credentials = { accessKey: "sandbox", secretKey: randomUUID() };
  const port = await startServer(workspace, credentials);
  const running = path.join(workspace.dir, "program-is-running");
  let fault;

  /** The AWS SDK tries each read several times under one ID. All tries fail, or the program would see no fault. */
  function fails({ method, url, headers }) {
    if (!fault || method !== "GET" || !STATE.test(url) || !fs.existsSync(running)) return false;
    const read = headers["amz-sdk-invocation-id"];
    if (fault.failed.size < fault.reads) fault.failed.add(read);
    if (!fault.failed.has(read)) fault.answered++;
    return fault.failed.has(read);
  }

  const proxy = http.createServer((request, response) => {
    if (fails(request)) return void response.writeHead(503).end("<Error><Code>ServiceUnavailable</Code></Error>");
    const { method, url, headers } = request;
    const onward = http.request({ host: HOST, port, method, path: url, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  await once(proxy.listen({ host: HOST, port: 0, signal }), "listening");
  const endpoint = `http://${HOST}:${proxy.address().port}`;

  return {
    env: {
      PULUMI_BACKEND_URL: `s3://${BUCKET}?endpoint=${endpoint}&region=local&use_path_style=true&awssdk=v2`,
      AWS_ACCESS_KEY_ID: credentials.accessKey,
      AWS_SECRET_ACCESS_KEY: credentials.secretKey,
      AWS_CONFIG_FILE: path.join(workspace.dir, "no-aws-config"),
      AWS_SHARED_CREDENTIALS_FILE: path.join(workspace.dir, "no-aws-credentials"),
      AWS_EC2_METADATA_DISABLED: "true",
    },

    /** A program's first lines. They tell its reads from the CLI's own, which come before it starts and after it ends. */
    prelude: `
      require("node:fs").writeFileSync(${JSON.stringify(running)}, "");
      process.on("exit", () => require("node:fs").rmSync(${JSON.stringify(running)}));`,

    /** Fails the program's first `reads` reads during one run of it. Counts those that failed, and those that did not. */
    async failing(reads, run) {
      const own = (fault = { reads, failed: new Set(), answered: 0 });
      fs.rmSync(running, { force: true });
      const result = await run().finally(() => (fault = undefined));
      return { result, failed: own.failed.size, answered: own.answered };
    },
  };
}
