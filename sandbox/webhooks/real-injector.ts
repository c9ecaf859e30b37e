import type { ChildProcess } from "node:child_process";
import * as fs from "node:fs";
import * as net from "node:net";
import * as path from "node:path";
import { LINKERD_CONFIG_MAP, TLS_LAYOUT, TRUST_ROOTS_CONFIG_MAP } from "../../core/linkerd/names";
import { freePort } from "../cluster/network";
import { eventually } from "../eventually";
import { type Processes, hasEnded, lastLines } from "../processes";
import type { Files, Mounts } from "./mounts";
import { INJECTOR_SERVICE } from "./services";
import { writeVolume } from "./volume";

export interface InjectorHost {
  readonly controller: string;
  readonly processes: Processes;
  readonly dir: string;
  readonly kubeconfig: string;
}

/** Linkerd's own proxy-injector for one control plane, run as its pod would be. */
export class RealInjector {
  private running?: { readonly child: Promise<ChildProcess>; readonly port: Promise<number> };
  private readonly dir: string;

  constructor(
    private readonly host: InjectorHost,
    private readonly mounts: Mounts,
    private readonly namespace: string,
  ) {
    this.dir = path.join(host.dir, `injector-${namespace}`);
  }

  /** Brings its files up to date, and starts it once they all exist. */
  sync(): void {
    const pair = this.mounts.servingPair({ namespace: this.namespace, name: INJECTOR_SERVICE });
    const volumes: Record<string, Files | undefined> = {
      tls: pair && { [TLS_LAYOUT.certificate]: pair.cert, [TLS_LAYOUT.key]: pair.key },
      config: this.mounts.read("configmaps", this.namespace, LINKERD_CONFIG_MAP),
      "identity/trust-roots": this.mounts.read("configmaps", this.namespace, TRUST_ROOTS_CONFIG_MAP),
    };
    for (const [name, files] of Object.entries(volumes)) {
      if (files) writeVolume(path.join(this.dir, "linkerd", name), files);
    }
    if (!this.running && Object.values(volumes).every(Boolean)) this.start();
  }

  /** Waits until it is ready. One that has crashed is started again, as a pod would be. */
  async connect(): Promise<net.Socket> {
    if (this.running && hasEnded(await this.running.child)) this.running = undefined;
    if (!this.running) this.sync();
    if (!this.running) throw new Error("the injector's Secret or one of its ConfigMaps is missing");
    return net.connect(await this.running.port, "127.0.0.1");
  }

  stop(): void {
    this.running?.child.then((child) => child.kill("SIGKILL")).catch(() => {});
    this.running = undefined;
  }

  private start(): void {
    const { controller, processes, kubeconfig } = this.host;
    const log = `${this.dir}.log`;
    const ports = Promise.all([freePort(), freePort()]);
    const child = ports.then(([port, adminPort]) =>
      // Its paths under /var/run are constants, so it gets a mount namespace with our folder there.
      processes.serve(
        "unshare",
        [
          ...["-rm", "sh", "-c", 'mount --bind "$0" /var/run && exec "$@"', this.dir],
          ...[controller, "proxy-injector", `-kubeconfig=${kubeconfig}`, `-linkerd-namespace=${this.namespace}`],
          ...[`-addr=127.0.0.1:${port}`, `-metrics-addr=127.0.0.1:${adminPort}`],
        ],
        log,
      ),
    );
    const port = Promise.all([child, ports]).then(async ([injector, [webhookPort, adminPort]]) => {
      const isReady = async (): Promise<boolean> => (await fetch(`http://127.0.0.1:${adminPort}/ready`)).ok;
      await eventually(() => hasEnded(injector) || isReady(), 60_000);
      if (!hasEnded(injector)) return webhookPort;
      throw new Error(`Linkerd's injector stopped: ${lastLines(fs.readFileSync(log, "utf8"), 1)}`);
    });
    // Whoever connects next is told.
    port.catch(() => {});
    this.running = { child, port };
  }
}
