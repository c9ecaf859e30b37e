/** A git repository on loopback. */
import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { once } from "node:events";
import * as fs from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import * as path from "node:path";
import * as pki from "./pki";

const HOST = "127.0.0.44";

function gitService(sandbox, folder) {
  return (request, response) => {
    const service = request.url.includes("receive-pack") ? "receive-pack" : "upload-pack";
    const advertises = request.method === "GET";
    response.setHeader("content-type", `application/x-git-${service}-${advertises ? "advertisement" : "result"}`);
    const heading = `# service=git-${service}\n`;
    if (advertises) response.write(`${(heading.length + 4).toString(16).padStart(4, "0")}${heading}0000`);
    const args = [service, "--stateless-rpc", ...(advertises ? ["--advertise-refs"] : []), folder];
    const git = sandbox.spawn("git", args, { stdio: ["pipe", "pipe", "ignore"] });
    request.pipe(git.stdin);
    git.stdout.pipe(response);
  };
}

export async function servePlainRepository(sandbox, folder) {
  const server = http.createServer(gitService(sandbox, folder));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/mesh.git`,
    close: () => server.close().closeAllConnections(),
  };
}

/** Over HTTPS, since Pulumi takes packages from no other kind of URL. It rejects with `EACCES` for a user who may not listen on port 443: Pulumi cannot add a URL that has a port. */
export async function serveRepository(sandbox, folder) {
  const parent = await pki.root();
  const extensions = [new x509.SubjectAlternativeNameExtension([{ type: "ip", value: HOST }])];
  const { certPem: cert, privateKeyPem: key } = await pki.issue({ name: "git", parent, extensions });
  const caFile = path.join(sandbox.dir, "git-ca.pem");
  fs.writeFileSync(caFile, parent.certPem);

  const server = https.createServer({ cert, key }, gitService(sandbox, folder));
  await once(server.listen(443, HOST), "listening");
  // Pulumi recognises a URL by something like ".com/" in it.
  const url = `https://${HOST}/example.com/linkerd.git`;
  return { url, caFile, close: () => server.close().closeAllConnections() };
}
