import { type GroupKind, inGroup } from "../kinds";
import { INGRESS, INGRESS_CLASS } from "./kubernetes";
import { annotations, below, Notation, type Rule, rules } from "./rule";

const SPLIT_SERVICES = below(
  "spec",
  ...["weighted.services[]", "mirroring", "mirroring.mirrors[]", "highestRandomWeight.services[]"],
  ...["failover.service", "failover.fallback"],
);

function rulesIn(group: string): Rule[] {
  const own = (kind: string): GroupKind => `${kind}.${group}`;
  const details = { notation: Notation.Traefik };
  const toOwn = (from: GroupKind | GroupKind[], to: string, paths: string[]): Rule[] =>
    rules(from, own(to), paths, details);
  const httpServices = (from: GroupKind, places: string[]): Rule[] => [
    ...rules(from, "Service", below(places, "name"), {
      ...details,
      targets: ({ kind }) => [kind === "TraefikService" ? own(kind) : "Service"],
    }),
    ...toOwn(from, "Middleware", below(places, "middlewares[].name")),
    ...toOwn(from, "ServersTransport", below(places, "serversTransport")),
  ];
  const transport = (from: GroupKind, place: string): Rule[] => [
    ...rules(from, "Secret", below(place, "certificatesSecrets[]", "rootCAsSecrets[]", "rootCAs[].secret")),
    ...rules(from, "ConfigMap", below(place, "rootCAs[].configMap")),
  ];
  const [http, tcp, udp] = [own("IngressRoute"), own("IngressRouteTCP"), own("IngressRouteUDP")];
  return [
    ...httpServices(http, ["spec.routes[].services[]"]),
    ...toOwn(http, "Middleware", ["spec.routes[].middlewares[].name"]),
    ...toOwn(http, "IngressRoute", ["spec.parentRefs[].name"]),
    ...rules([tcp, udp], "Service", ["spec.routes[].services[].name"]),
    ...toOwn(tcp, "MiddlewareTCP", ["spec.routes[].middlewares[].name"]),
    ...toOwn(tcp, "ServersTransportTCP", ["spec.routes[].services[].serversTransport"]),
    ...rules([http, tcp], "Secret", ["spec.tls.secretName"]),
    ...toOwn([http, tcp], "TLSOption", ["spec.tls.options.name"]),
    ...toOwn([http, tcp], "TLSStore", ["spec.tls.store.name"]),
    ...rules([http, tcp, udp], INGRESS_CLASS, ["spec.ingressClassName"]),

    ...httpServices(own("TraefikService"), SPLIT_SERVICES),
    ...httpServices(own("Middleware"), ["spec.errors.service"]),
    ...toOwn(own("Middleware"), "Middleware", ["spec.chain.middlewares[].name"]),
    ...rules(own("Middleware"), "Secret", [
      ...below(["spec.basicAuth", "spec.digestAuth", "spec.rateLimit.redis"], "secret"),
      ...below(["spec.forwardAuth.tls", "spec.rateLimit.redis.tls"], "caSecret", "certSecret"),
    ]),
    ...rules(own("TLSOption"), "Secret", ["spec.clientAuth.secretNames[]"]),
    ...rules(own("TLSStore"), "Secret", below(["spec.defaultCertificate", "spec.certificates[]"], "secretName")),
    ...transport(own("ServersTransport"), "spec"),
    ...transport(own("ServersTransportTCP"), "spec.tls"),
  ];
}

const GROUPS = ["traefik.io", "traefik.containo.us"];

/** An annotation does not say which of the two groups it means. */
function annotation(from: GroupKind, key: string, kind: string): Rule[] {
  return rules(from, undefined, annotations(`traefik.ingress.kubernetes.io/${key}`), {
    notation: Notation.Traefik,
    targets: () => GROUPS.flatMap((group) => inGroup(group, kind)),
  });
}

export const TRAEFIK_RULES: readonly Rule[] = [
  ...GROUPS.flatMap(rulesIn),
  ...annotation(INGRESS, "router.middlewares", "Middleware"),
  ...annotation(INGRESS, "router.tls.options", "TLSOption"),
  ...annotation("Service", "service.serverstransport", "ServersTransport"),
];
