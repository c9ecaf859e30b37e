/** The annotations that Linkerd's injector reads, from 2.14 on, and what each takes. */
import { InboundPolicy } from "../../core/access/settings";

export type Format = readonly [pattern: RegExp, advice: string];

const oneOf = (...values: string[]): Format => [RegExp(`^(${values.join("|")})$`), `use ${values.join(", ")}`];
const ANY: Format = [/^/, ""];
const FLAG: Format = [/^(1|0|t|f|T|F|true|false|True|False|TRUE|FALSE)$/, "use true or false"];
const NUMBER: Format = [/^-?\d+$/, "use a whole number"];
const DURATION: Format = [/^(0|(\d*\.?\d+(ns|us|µs|ms|s|m|h))+)$/, "use a duration such as 30s"];
const QUANTITY: Format = [
  /^\+?(\d+\.?\d*|\.\d+)([numkMGTPE]|[KMGTPE]i|[eE][-+]?\d+)?$/,
  "use a quantity such as 100m or 64Mi",
];
const list = (item: string, advice: string): Format => [RegExp(`^\\s*((${item})\\s*(,\\s*|$))*$`), advice];
const PORTS = list(
  "\\d{1,5}(\\s*-\\s*\\d{1,5})?",
  "use ports and ranges with commas between them, such as 25,8000-8100",
);
const SWITCH = oneOf("enabled", "disabled");

const BY_FORMAT: readonly (readonly [Format, string])[] = [
  [
    ANY,
    "proxy-image proxy-version debug-image debug-image-version init-image init-image-version proxy-log-level proxy-additional-env admission-webhooks trace-collector",
  ],
  [oneOf("Always", "IfNotPresent", "Never"), "image-pull-policy debug-image-pull-policy"],
  [NUMBER, "control-port inbound-port admin-port outbound-port proxy-uid proxy-gid proxy-wait-before-exit-seconds"],
  [PORTS, "skip-inbound-ports skip-outbound-ports pod-inbound-ports proxy-require-identity-inbound-ports"],
  [list("[a-z0-9-]+", "use ports, ranges and ports' names with commas between them"), "opaque-ports"],
  [list("[0-9a-fA-F.:]+/\\d+", "use networks with commas between them, such as 10.0.0.0/8"), "skip-subnets"],
  [
    QUANTITY,
    "proxy-cpu-request proxy-cpu-limit proxy-cpu-ratio-limit proxy-memory-request proxy-memory-limit proxy-ephemeral-storage-request proxy-ephemeral-storage-limit",
  ],
  [
    DURATION,
    "proxy-outbound-connect-timeout proxy-inbound-connect-timeout proxy-outbound-discovery-cache-unused-timeout proxy-inbound-discovery-cache-unused-timeout shutdown-grace-period close-wait-timeout",
  ],
  [
    FLAG,
    "enable-external-profiles proxy-metrics-hostname-labels proxy-disable-outbound-protocol-detect-timeout proxy-disable-inbound-protocol-detect-timeout enable-gateway enable-debug-sidecar proxy-enable-native-sidecar",
  ],
  [SWITCH, "proxy-await proxy-admin-shutdown"],
  [oneOf("off", "insecure"), "proxy-log-http-headers"],
  [[/^(plain|json)$/i, "use plain or json"], "proxy-log-format"],
  [[/^(apache|json)$/i, "use apache or json"], "access-log"],
  [oneOf(...Object.values(InboundPolicy)), "default-inbound-policy"],
];

export const NATIVE_SIDECAR = ["", "beta.", "alpha."].map(
  (stage) => `config.${stage}linkerd.io/proxy-enable-native-sidecar`,
);

/** By whole key. */
export const FORMATS = new Map<string, Format>([
  ...BY_FORMAT.flatMap(([format, names]) =>
    names
      .split(" ")
      .map(
        (name) =>
          [`config.${name === "proxy-wait-before-exit-seconds" ? "alpha." : ""}linkerd.io/${name}`, format] as const,
      ),
  ),
  ...NATIVE_SIDECAR.map((key) => [key, FLAG] as const),
]);
