import { once } from "node:events";
import * as tls from "node:tls";
import * as pki from "./pki";

const HOST = "default.apps.serviceaccount.identity.linkerd.cluster.local";

/** What a proxy holds: a bundle, and a certificate from the issuer in this Secret's data. */
export async function proxyIdentity(secret, bundle) {
  const issuerPem = secret["tls.crt"];
  const parent = await pki.load({ certPem: issuerPem, privateKeyPem: secret["tls.key"] });
  const leaf = await pki.serving(parent, HOST, { usages: ["serverAuth", "clientAuth"], days: 1 });
  return { issuerPem, tls: { ca: bundle, cert: leaf.certPem + issuerPem, key: leaf.privateKeyPem } };
}

/** A mutual TLS handshake over loopback. Rejects if either side refuses the other. */
export async function handshake(client, server) {
  const listener = tls.createServer({ ...server.tls, requestCert: true }, (socket) => socket.end("ok"));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  try {
    const socket = tls.connect({ ...client.tls, host: "127.0.0.1", port: listener.address().port, servername: HOST });
    if ((await socket.toArray()).join("") !== "ok") throw new Error("The server refused the client's certificate.");
  } finally {
    listener.close();
  }
}
