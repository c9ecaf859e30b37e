import { once } from "node:events";
import * as http from "node:http";
import { type Duplex, pipeline } from "node:stream";
import { LINKERD_CONFIG_MAP } from "../../core/linkerd/names";
import type { Api } from "../cluster/api";
import type { Service } from "../cluster/objects";
import { watch } from "../cluster/watch";
import { Mounts } from "./mounts";
import { type InjectorHost, RealInjector } from "./real-injector";
import { INJECTOR_SERVICE, addServices, type Configuration, hasReadyPod, removeServices } from "./services";
import { StandIn, type WebhookCall } from "./stand-in";

const MAX_CALLS = 10_000;
const BACKEND_CHECK_MS = 100;

/** Everything behind the cluster's Services. Each connection arrives from the API server as `CONNECT <ClusterIP>`. */
export class Webhooks {
  /** How long after a change a Secret or ConfigMap reaches the servers. */
  secretDelayMs = 0;
  /** Whether a webhook answers only while its Service has a ready pod. */
  requireBackend = false;
  /** Whether a trial configuration makes the missing Services appear, for a fail-closed stack without the control plane. */
  addsServices = false;
  /** The latest calls that the stand-in answered. Calls to the real injector are encrypted to it, and not listed. */
  readonly calls: WebhookCall[] = [];

  private stopped = false;
  private adding = Promise.resolve();
  private readonly sockets = new Set<Duplex>();
  private readonly injectors = new Map<string, RealInjector>();
  private readonly mounts = new Mounts(
    () => this.secretDelayMs,
    () => this.syncInjectors(),
  );
  private readonly standIn: StandIn;

  constructor(
    private readonly api: Api,
    private readonly injectorHost?: InjectorHost,
  ) {
    this.standIn = new StandIn(api, this.mounts, (call) => {
      if (this.calls.push(call) > MAX_CALLS) this.calls.shift();
    });
  }

  /** Whether Linkerd's own injector serves in place of the stand-in. */
  get usingRealInjector(): boolean {
    return this.injectors.size > 0;
  }

  /** Takes every webhook server down. */
  stop(): void {
    this.stopped = true;
    this.injectors.forEach((injector) => injector.stop());
    this.sockets.forEach((socket) => socket.destroy());
  }

  /** Brings them back as new pods, which see the present Secrets without a delay. */
  start(): void {
    if (!this.stopped) return;
    this.mounts.remount();
    this.stopped = false;
    this.syncInjectors();
  }

  /**
   * Creates the webhooks' Services where they are missing, for a stack without the control plane: the API server
   * calls no webhook that lacks one. Remove them before installing a chart that brings its own.
   */
  addServices(namespace: string): Promise<void> {
    return addServices(this.api, namespace);
  }

  removeServices(namespace: string): Promise<void> {
    return removeServices(this.api, namespace);
  }

  /** Serves on the API server's egress socket until `signal` aborts. */
  async listen(socketPath: string, signal: AbortSignal): Promise<void> {
    watch(this.api, "/api/v1/secrets", signal, (secret, deleted) => this.mounts.observe("secrets", secret, deleted));
    watch(this.api, "/api/v1/configmaps", signal, (configMap, deleted) => {
      const { name, namespace = "" } = configMap.metadata;
      if (name === LINKERD_CONFIG_MAP) this.chooseInjector(namespace, !deleted);
      this.mounts.observe("configmaps", configMap, deleted);
    });
    watch(this.api, "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", signal, (one, deleted) => {
      const namespace = (one as Configuration).webhooks?.[0]?.clientConfig.service?.namespace;
      if (!this.addsServices || deleted || !namespace || !one.metadata.name.endsWith("-trial")) return;
      // One at a time, since trials run side by side. A test that lacks a Service fails by itself.
      this.adding = this.adding.then(() => this.addServices(namespace)).catch(() => {});
    });
    watch(this.api, "/api/v1/namespaces", signal, ({ metadata }, deleted) => {
      if (deleted) this.mounts.forget(metadata.name);
    });

    const server = http.createServer().on("connect", (request, socket) => this.tunnel(request.url ?? "", socket));
    signal.addEventListener("abort", () => {
      this.stop();
      server.close();
    });
    await once(server.listen(socketPath), "listening");
  }

  private chooseInjector(namespace: string, hasControlPlane: boolean): void {
    if (!this.injectorHost || hasControlPlane === this.injectors.has(namespace)) return;
    this.injectors.get(namespace)?.stop();
    if (hasControlPlane) this.injectors.set(namespace, new RealInjector(this.injectorHost, this.mounts, namespace));
    else this.injectors.delete(namespace);
    this.syncInjectors();
  }

  private syncInjectors(): void {
    if (!this.stopped) this.injectors.forEach((injector) => injector.sync());
  }

  private tunnel(address: string, socket: Duplex): void {
    this.sockets.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => this.sockets.delete(socket));
    this.route(address).then(
      (serve) => socket.write("HTTP/1.1 200 OK\r\n\r\n", () => serve(socket)),
      // The API server puts this line into its own error.
      (error: Error) => socket.end(`HTTP/1.1 503 ${error.message.replace(/\s+/g, " ")}\r\n\r\n`),
    );
  }

  private async route(address: string): Promise<(socket: Duplex) => void> {
    if (this.stopped) throw new Error("connection refused: the sandbox's webhooks are stopped");
    // Read afresh, because a watch of ours could lag behind the API server's.
    const services = await this.api.list<Service>("/api/v1/services");
    const service = services.find(({ spec }) => address.startsWith(`${spec.clusterIP}:`));
    if (!service) throw new Error(`no Service has the address ${address}`);
    const { name, namespace = "" } = service.metadata;
    if (!(await this.isBacked(service))) throw new Error(`connection refused: no ready pod behind Service ${name}`);

    const injector = name === INJECTOR_SERVICE ? this.injectors.get(namespace) : undefined;
    if (!injector) return this.standIn.prepare({ name, namespace });
    const upstream = (await injector.connect()).on("error", () => {});
    return (socket) => {
      // The real injector keeps connections open, and they must not outlive its last pod.
      const check = (): void =>
        void this.isBacked(service).then(
          (backed) => backed || socket.destroy(),
          () => {},
        );
      const timer = setInterval(check, BACKEND_CHECK_MS).unref();
      pipeline(socket, upstream, socket, () => clearInterval(timer));
    };
  }

  private async isBacked(service: Service): Promise<boolean> {
    return !this.requireBackend || hasReadyPod(this.api, service);
  }
}
