import { findProgram, isRoot, SandboxError } from "../system";

export interface Machine {
  platform: string;
  arch: string;
  isRoot: boolean;
  has(program: string): boolean;
}

export const CONDA_CLIENTS = ["micromamba", "mamba", "conda"];

/** `conda` is often only a shell function, which leaves the program's path in a variable. */
export function findCondaClient(name: string): string | undefined {
  return findProgram(name) ?? (name === "conda" ? process.env.CONDA_EXE : process.env.MAMBA_EXE);
}

function thisMachine(): Machine {
  return {
    platform: process.platform,
    arch: process.arch,
    isRoot: isRoot(),
    has: (program) => (CONDA_CLIENTS.includes(program) ? findCondaClient(program) : findProgram(program)) !== undefined,
  };
}

/** Throws one message that lists all that is missing. */
export function checkPrerequisites(needsInstall: boolean, machine = thisMachine()): void {
  if (machine.platform !== "linux" || machine.arch !== "x64") {
    throw new SandboxError(
      `The sandbox runs on Linux x86-64 only, and this is ${machine.platform} ${machine.arch}. ` +
        "Use a Debian 12 virtual machine. `npm run test:unit` works anywhere.",
    );
  }
  const missing: string[] = [];
  if (needsInstall && !CONDA_CLIENTS.some(machine.has)) {
    missing.push("micromamba, mamba or conda (https://mamba.readthedocs.io)");
  }
  if (needsInstall && !["apt-get", "dpkg-deb"].every(machine.has)) {
    missing.push("apt-get and dpkg-deb (it unpacks Debian packages, so use Debian 12)");
  }
  const utilities = ["flock", ...(machine.isRoot ? ["unshare", "mount"] : [])].filter((name) => !machine.has(name));
  if (utilities.length > 0) missing.push(`${utilities.join(", ")} (from util-linux)`);
  if (missing.length > 0) {
    throw new SandboxError(`The sandbox needs these on PATH. Install them and run again:\n- ${missing.join("\n- ")}`);
  }
}
