/** Whether a CA's name constraints allow the names below it. */

/** A SAN, or the base of a constraint. An IP address is in hex, and a constraint's has its mask after it. */
export interface Name {
  readonly kind: "dns" | "email" | "uri" | "ip" | "directory" | "other";
  readonly value: string;
}

export const dnsNames = (hosts: readonly string[]): Name[] => hosts.map((value) => ({ kind: "dns", value }));

function inDomain(host: string, domain: string): boolean {
  // A leading dot asks for at least one more label.
  const [whole, suffix] = domain.startsWith(".") ? [host, domain] : [`.${host}`, `.${domain}`];
  return domain === "" || whole.toLowerCase().endsWith(suffix.toLowerCase());
}

function covers(base: string, { kind, value }: Name): boolean {
  if (kind === "dns") return inDomain(value, base);
  if (kind === "email") return base.includes("@") ? base === value : inDomain(value.replace(/.*@/, ""), base);
  if (kind === "uri") return inDomain(/\/\/([^/:?#]*)/.exec(value)?.[1] ?? "", base);
  if (base.length !== 2 * value.length) return false;
  const [address, network, mask] = [value, base.slice(0, value.length), base.slice(value.length)].map((hex) =>
    BigInt(`0x0${hex}`),
  );
  return (address! & mask!) === (network! & mask!);
}

/** The first of the names that is ruled out. Go judges only these four kinds. */
export function ruledOut(
  { permitted, excluded }: Record<"permitted" | "excluded", readonly Name[]>,
  names: readonly Name[],
): Name | undefined {
  return names
    .filter(({ kind }) => kind !== "directory" && kind !== "other")
    .find((name) => {
      const matches = (bases: readonly Name[]): boolean[] =>
        bases.filter(({ kind }) => kind === name.kind).map(({ value }) => covers(value, name));
      const allowed = matches(permitted);
      return matches(excluded).includes(true) || (allowed.length > 0 && !allowed.includes(true));
    });
}
