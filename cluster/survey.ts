/** Plans a rotation's steps against a cluster and its peers. */
import type { Certificate } from "../core/pki/x509";
import { type DataPlane, trustOfProxies } from "../core/rotation/blockers";
import { trustRootsIn } from "../core/rotation/live";
import * as peering from "../core/rotation/peers";
import { planRotation, type RotationPlan } from "../core/rotation/plan";
import { type Goal, stagesOf } from "../core/rotation/stages";
import {
  certificatesOf,
  dependsOnPods,
  isEmpty,
  type LiveTrust,
  planStep,
  signersOf,
  type WantedTrust,
} from "../core/rotation/step";
import type { TrustKind } from "../core/rotation/words";
import { type Cluster, ClusterError } from "./cluster";
import type { PeerReader } from "./peers";
import * as read from "./rotation";

/** One look, at one time: every plan of an update goes by the same facts. */
export class Survey {
  readonly now: Date;
  private dataPlane?: Promise<DataPlane>;
  private seen?: Promise<peering.Peer[]>;

  constructor(
    readonly cluster: Cluster,
    private readonly settings: read.RotationSettings,
    private readonly readers: readonly PeerReader[] = [],
    /** The roots that the stack's state holds. None before a first install. */
    private readonly pinned: readonly Certificate[] = [],
  ) {
    this.now = cluster.now();
  }

  /** Where the trust roots have been deleted, the running proxies still show which roots are relied on. */
  async live(kind: TrustKind, wanted: WantedTrust): Promise<LiveTrust> {
    const live = await read.readTrust(this.cluster, this.settings, kind, wanted);
    if (kind !== "trustAnchors" || this.pinned.length === 0) return live;
    if (trustRootsIn(await this.cluster.get(read.trustRootsRef(this.settings.namespace)), this.now).length > 0)
      return live;
    return { ...live, bundles: [...live.bundles, ...trustOfProxies(await this.proxies(), this.pinned)] };
  }

  /** `assumed` stands in for what the cluster holds. */
  plan(kind: TrustKind, wanted: WantedTrust, assumed?: LiveTrust): Promise<RotationPlan> {
    return kind === "trustAnchors" ? this.planAnchors(wanted, assumed) : this.planWebhooks(wanted, assumed);
  }

  /** The furthest stage that is safe. Undefined if none is, as when the goal lacks the root that signs. */
  async furthest(kind: TrustKind, goal: Goal): Promise<WantedTrust | undefined> {
    const live = await this.live(kind, goal);
    const stages = stagesOf(goal, live, this.now);
    // A new cluster keeps a retiring root for a peer that it cannot ask.
    const isBlind = kind === "trustAnchors" && isEmpty(live) && (await this.unreadPeers()).length > 0;
    for (const stage of stages.filter(({ roots }) => !isBlind || roots.length === stages.at(-1)!.roots.length)) {
      const plan = await this.plan(kind, stage).catch(unlessClusterError);
      if (plan?.blockers.length === 0) return stage;
    }
    return undefined;
  }

  /** What an adopted install's webhooks trust beside the stack's own CAs. */
  inherited({ roots, abandon }: WantedTrust): Promise<Certificate[]> {
    const own = [...certificatesOf(roots), ...this.pinned].map(({ fingerprint }) => fingerprint);
    return read.inheritedCertificates(this.cluster, this.settings, [...own, ...abandon]);
  }

  async unreadPeers(): Promise<{ name: string; fault: string }[]> {
    return (await this.peers()).filter((peer) => "fault" in peer);
  }

  /** Whether `announce` would write to the cluster. */
  async mustAnnounce(plan: RotationPlan): Promise<boolean> {
    const before = await this.intent();
    return this.concernsPeers(plan) || (before !== undefined && peering.contradicts(plan.wanted, before));
  }

  /**
   * Tells the peers of a step that has passed, and judges it once more, since one of them may have set out on its own
   * meanwhile. A step that fails now is taken back. Any other update only corrects what an earlier one announced.
   */
  async announce(plan: RotationPlan): Promise<RotationPlan> {
    const { wanted, step, live } = plan;
    if (!(await this.mustAnnounce(plan))) return plan;
    const before = await this.intent();
    const write = (intent?: peering.Intent): Promise<void> =>
      this.cluster.amendMetadata(read.trustRootsRef(this.settings.namespace), () => ({
        annotations: { [peering.INTENT_ANNOTATION]: intent ? peering.intentText(intent) : null },
      }));
    if (!this.concernsPeers(plan)) return write().then(() => plan);
    await write(peering.intentOf(wanted, step));
    const again = await this.planAnchors(wanted, live, () => this.readPeers());
    if (again.blockers.length > 0) await write(before);
    return again;
  }

  private concernsPeers({ step, live }: RotationPlan): boolean {
    return this.readers.length > 0 && !isEmpty(live) && peering.dependsOnPeers(step, live);
  }

  private async intent(): Promise<peering.Intent | undefined> {
    return peering.intentIn(await this.cluster.get(read.trustRootsRef(this.settings.namespace)));
  }

  private async planAnchors(
    wanted: WantedTrust,
    assumed?: LiveTrust,
    readPeers = () => this.peers(),
  ): Promise<RotationPlan> {
    const { now, settings } = this;
    const live = assumed ?? (await this.live("trustAnchors", wanted));
    const step = planStep(wanted, live, now);
    const [dataPlane, peers] = await Promise.all([
      dependsOnPods(step) ? this.proxies() : undefined,
      peering.dependsOnPeers(step, live) ? readPeers() : [],
    ]);
    return planRotation(step, wanted, live, { now, propagationSeconds: settings.propagationSeconds, dataPlane, peers });
  }

  private async planWebhooks(given: WantedTrust, assumed?: LiveTrust): Promise<RotationPlan> {
    const { cluster, now, settings } = this;
    const [found, inherited] = await Promise.all([
      read.readWebhookAuthorities(cluster, settings),
      this.inherited(given),
    ]);
    const live = assumed ?? found;
    const roots = [...given.roots, ...inherited.map((certificate) => ({ name: certificate.subject, certificate }))];
    const wanted = { ...given, roots };
    const planned = planStep(wanted, live, now);
    // A takeover puts the bundle into the live configurations before any Secret changes, so a new root may sign at once.
    const isForeign = found.isForeign || signersOf(found, inherited).length > 0;
    const isTakeover = settings.adopt && isForeign && planned.removed.length === 0;
    const step = isTakeover ? { ...planned, added: [], newSigner: false } : planned;
    return planRotation(step, wanted, live, { now, propagationSeconds: settings.propagationSeconds });
  }

  private proxies(): Promise<DataPlane> {
    return (this.dataPlane ??= read.readDataPlane(this.cluster, this.settings.namespace));
  }

  private peers(): Promise<peering.Peer[]> {
    return (this.seen ??= this.readPeers());
  }

  private async readPeers(): Promise<peering.Peer[]> {
    const own = await this.cluster.get(read.trustRootsRef(this.settings.namespace));
    const peers = await Promise.all(this.readers.map((reader) => reader.read(own?.metadata.uid)));
    return peers.filter((peer) => peer !== undefined);
  }
}

function unlessClusterError(error: unknown): undefined {
  if (!(error instanceof ClusterError)) throw error;
}
