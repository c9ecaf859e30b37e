import { readConfig, readDataPlane } from "../cluster/rotation";
import { SOURCE_ARGS } from "../core/linkerd/chart-source";
import { bundleVersion, crdRef, GATEWAY_CRDS } from "../core/linkerd/crds";
import { judgeChange, risesToNextMilestone } from "../core/linkerd/upgrade";
import { parseVersion } from "../core/linkerd/version";
import { configuredValue } from "../core/rotation/live";
import { planCrds } from "./crd-plan";
import { type Guard, runningIfAny, Unseen } from "./guard";

export const releaseChange: Guard<"charts"> = {
  name: "release-change",
  refuses:
    "A downgrade, a skipped milestone, and an upgrade that the proxies, Kubernetes or the Gateway API are too old for.",
  about: "charts",
  reads: () => [...SOURCE_ARGS, "linkerdVersion", "values.linkerdVersion", "allowJump"],
  async judge(charts, evidence) {
    const { namespace, controlPlane } = charts.settings;
    const cluster = await runningIfAny(evidence);
    const last = async (): Promise<string | undefined> =>
      (await evidence.state()).self?.outputs.linkerdVersion as string | undefined;
    const config = cluster && (await readConfig(cluster, namespace));
    const tag = cluster ? config && (configuredValue(config, "linkerdVersion") ?? "(none)") : await last();
    // Under a custom tag, the last update's linkerdVersion tells the release.
    const running = tag === undefined ? undefined : (parseVersion(tag) ?? parseVersion((await last()) ?? ""));
    // Without a cluster there are only the args, then and now.
    const release = cluster ? charts.release : { wanted: charts.settings.version, isExact: false };
    const change = { ...release, tag, running, allowed: controlPlane.allowJump };

    const gatewayApi = evidence.component.isExport
      ? (controlPlane.gatewayApi ?? true)
      : (await planCrds(charts, evidence)).record.gatewayApi;
    const routes = gatewayApi ? undefined : await cluster?.get(crdRef(GATEWAY_CRDS[0]!));
    const platform = { Kubernetes: await cluster?.version(), "the Gateway API": bundleVersion(routes) };
    const proxies = cluster && risesToNextMilestone(change) ? (await readDataPlane(cluster, namespace)).proxies : [];
    const { problems, warnings, doubt } = judgeChange(change, platform, proxies);
    if (doubt && problems.length === 0) throw new Unseen("linkerdVersion", doubt);
    return [...problems, ...warnings.map((warning) => ({ warning }))];
  },
};
