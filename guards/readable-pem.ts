import { under } from "../core/problems";
import { type Guard, known } from "./guard";

export const readablePem: Guard<"pem"> = {
  name: "readable-pem",
  refuses: "A supplied certificate or bundle that cannot be read, is not valid today, or does not match its key.",
  about: "pem",
  async judge({ path, isBundle, supplied }) {
    const { certificates, problems } = await supplied;
    if (problems.length === 0) known(path, certificates);
    return isBundle ? problems.map(({ message }) => ({ path, message })) : under(path, problems);
  },
};
