/** A guard that cannot decide is a warning in a preview, and a refusal in an update. These are the only exceptions. */
export const EXCEPTIONS = {
  mocks: { warns: false, when: "The program runs under Pulumi's mocks, which have no state and no cluster." },
  export: {
    warns: false,
    when: "The component's objects go into an export, which reads a cluster only under `rotation.observe`.",
  },
  firstPeer: { warns: true, when: "A new mesh cannot read a peer, since one cluster of a fleet has to come first." },
  deployedLink: {
    warns: true,
    when: "A deployed link cannot read its remote cluster. The link stays as it is, so that the stack still renews.",
  },
} as const;

export type Exception = keyof typeof EXCEPTIONS;
