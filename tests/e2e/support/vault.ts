/** A real Vault on loopback, which makes roots and never gives out their keys. */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import getPort from "get-port";
import { eventually, tool } from ".";

export async function startVault(workspace) {
  const [listen, token] = [`127.0.0.1:${await getPort({ host: "127.0.0.1" })}`, randomUUID()];
  const flags = ["-dev", "-dev-no-store-token", `-dev-listen-address=${listen}`, `-dev-root-token-id=${token}`];
  workspace.spawn(await tool("vault"), ["server", ...flags], { stdio: "ignore", env: { HOME: workspace.dir } });
  const address = `http://${listen}`;

  async function write(path, body) {
    const request = { method: "POST", headers: { "X-Vault-Token": token }, body: JSON.stringify(body) };
    const response = await fetch(`${address}/v1/${path}`, request);
    const text = await response.text();
    assert.ok(response.ok, text);
    return text && JSON.parse(text).data;
  }
  await eventually(() => write("sys/tools/random", {}), 60_000);

  /** Returns its certificate. The role `leaf` signs serving certificates. */
  async function addRoot(mount) {
    await write(`sys/mounts/${mount}`, { type: "pki", config: { max_lease_ttl: "87600h" } });
    await write(`${mount}/roles/leaf`, { allow_any_name: true, key_type: "ec" });
    const root = { common_name: mount, key_type: "ec", ttl: "87600h" };
    return (await write(`${mount}/root/generate/internal`, root)).certificate;
  }
  return { address, token, write, addRoot };
}
