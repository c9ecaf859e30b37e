/** The rules for the args of `MeshedNamespace` and `AccessPolicy`. */
import { z } from "zod";
import { InboundPolicy, ProxyProtocol } from "../access/settings";
import { quote, when } from "../problems";
import { whole, withFacts } from "./facts";
import { dnsLabel, flag, labelKey, labelValue, plainFlag, withRules } from "./fields";
import { naming, PLACEHOLDER } from "./stand-ins";

const MOST_CALLERS = 50;
const MOST_PATHS = 20;

const path = z
  .string()
  .regex(
    /^(?!.*\/\/|.*\/\.\.?(\/|$))\/[\w.~%!$&'()+,;=:@/-]*$/,
    "use a path such as /metrics, with no wildcard or query. It covers all that is below it",
  );
const paths = z.array(path).max(MOST_PATHS);
const network = z
  .string()
  .refine((text) => z.union([z.cidrv4(), z.cidrv6(), z.ipv4(), z.ipv6()]).safeParse(text).success, {
    error: ({ input }) => `${quote(input)} is not valid: use a network such as 10.0.0.0/8, or one address`,
  });

const caller = withRules(
  z.strictObject({
    serviceAccount: z
      .string()
      .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, "use the account's name alone, and give its namespace in namespace")
      .optional(),
    namespace: dnsLabel.optional(),
    networks: z.array(network).min(1).optional(),
    anyone: flag,
    paths: paths.min(1).optional(),
  }),
  ({ serviceAccount, namespace, networks, anyone }) => {
    const isNamed = !!(serviceAccount ?? namespace ?? networks);
    return [
      ...when(
        !isNamed && !anyone,
        "",
        "names no caller: give serviceAccount, namespace or networks, or set anyone to true",
      ),
      ...when(isNamed && anyone, "anyone", "would let in more than the caller beside it: remove one of the two"),
    ];
  },
);
const callers = whole(z.array(caller).max(MOST_CALLERS));

export const meshedNamespaceSchema = z.strictObject({
  namespace: naming(dnsLabel).optional(),
  create: plainFlag,
  defaultPolicy: z.enum(InboundPolicy).optional(),
  metricsReaders: callers.optional(),
  timeoutSeconds: z.int().min(1).max(3600).optional(),
});

const PORT_ADVICE = "use a container port's name or its number, as text";
const port = z
  .union([z.string(), z.int()], PORT_ADVICE)
  .refine(
    (given) =>
      /^\d+$/.test(String(given))
        ? Number(given) >= 1 && Number(given) <= 65_535
        : /^[a-z0-9]([-a-z0-9]{0,13}[a-z0-9])?$/.test(String(given)),
    { error: ({ input }) => `${quote(input)} is not valid: ${PORT_ADVICE}` },
  );

export const accessPolicySchema = withRules(
  z.strictObject({
    namespace: required(dnsLabel, PLACEHOLDER),
    podSelector: required(whole(z.record(labelKey, labelValue)), {}),
    port: required(port, "http"),
    allow: required(callers, []),
    protocol: z.enum(ProxyProtocol).optional(),
    probePaths: whole(paths).optional(),
    audit: flag,
  }),
  ({ protocol, allow }) =>
    when(
      (protocol === ProxyProtocol.Opaque || protocol === ProxyProtocol.Tls) && allow.some((one) => one.paths),
      "protocol",
      `${quote(protocol)} hides each request's path from the proxy: remove it, or remove the paths`,
    ),
);

/** A first preview needs some value where an Output is not known. */
function required<T extends z.ZodType>(schema: T, standIn: unknown): T {
  return withFacts(schema, { standIn: (before) => before ?? standIn });
}
