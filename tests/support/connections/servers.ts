/** What can stand between a client and the API server. Everything listens on loopback, and leads only there. */
import { once } from "node:events";
import * as http from "node:http";
import * as http2 from "node:http2";
import * as https from "node:https";
import * as net from "node:net";

export class Servers {
  private readonly open = [];

  constructor(
    private readonly cluster,
    private readonly token,
  ) {}

  async listen(server) {
    this.open.push(server);
    server.on("connection", (socket) => this.open.push(socket.on("error", () => {})));
    await once(server.listen(0, "127.0.0.1"), "listening");
    return server.address().port;
  }

  close() {
    for (const item of this.open.splice(0)) void (item.destroy?.() ?? item.close());
  }

  /** A gateway to the API server. `admits` sees each request first, and may answer it; `false` refuses it. */
  gateway(tls, admits = (_request, _response) => true) {
    const handler = (request, response) => {
      const verdict = admits(request, response);
      if (verdict === false) response.writeHead(401).end();
      if (verdict !== true) return;
      const { accept = "*/*", "content-type": type = "application/json" } = request.headers;
      const headers = { accept, "content-type": type, authorization: `Bearer ${this.token}` };
      const ca = Buffer.from(this.cluster["certificate-authority-data"], "base64");
      const options = { method: request.method, path: request.url, headers, ca };
      const onward = https.request(this.cluster.server, options, (answer) => {
        response.writeHead(answer.statusCode, { "content-type": answer.headers["content-type"] ?? type });
        response.flushHeaders?.();
        answer.on("error", () => response.destroy()).pipe(response);
      });
      response.on("close", () => onward.destroy());
      request.pipe(onward.on("error", () => response.destroy()));
    };
    if (!tls) return this.listen(http.createServer(handler));
    return this.listen(tls.onlyHttp2 ? http2.createSecureServer(tls, handler) : https.createServer(tls, handler));
  }

  /** A port that drops every connection. */
  deadEnd() {
    return this.listen(net.createServer((socket) => socket.destroy()));
  }

  /** Whatever address it is asked for, it connects to the API server. */
  connectProxy({ tls, authorization } = {}) {
    const server = tls ? https.createServer(tls) : http.createServer();
    server.on("connect", ({ headers }, socket) => {
      if (headers["proxy-authorization"] !== authorization) return socket.end("HTTP/1.1 407 Who\r\n\r\n");
      this.tunnel(socket, "HTTP/1.1 200 OK\r\n\r\n");
    });
    return this.listen(server);
  }

  socksProxy() {
    const greet = (socket) => {
      socket.write(Buffer.from([5, 0]));
      socket.once("data", () => this.tunnel(socket, Buffer.from([5, 0, 0, 1, 127, 0, 0, 1, 0, 0])));
    };
    return this.listen(net.createServer((socket) => socket.once("data", () => greet(socket))));
  }

  private tunnel(socket, reply) {
    const onward = net.connect(Number(new URL(this.cluster.server).port), "127.0.0.1", () => socket.write(reply));
    this.open.push(onward);
    onward.on("error", () => socket.destroy()).pipe(socket.on("error", () => onward.destroy()));
    socket.pipe(onward);
  }
}
