// Health checks, restarts and what a container asks of the kernel.

import { quote } from "../../base/problem";
import { error, warning } from "../../base/rule";
import { likelySpelling, suggestion } from "../../base/spelling";
import { checkCount, checkFormat, checkGiven, checkRange, checkUnset, type Format } from "../field-checks";
import { ecsApi, observed } from "../sources";
import { eachContainer, type TaskRule } from "./task";

const words = (text: string): string[] => text.trim().split(/\s+/);

// The last four are newer than the list in the API reference.
const CAPABILITIES = words(`
  ALL AUDIT_CONTROL AUDIT_WRITE BLOCK_SUSPEND CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID IPC_LOCK IPC_OWNER KILL
  LEASE LINUX_IMMUTABLE MAC_ADMIN MAC_OVERRIDE MKNOD NET_ADMIN NET_BIND_SERVICE NET_BROADCAST NET_RAW SETFCAP SETGID
  SETPCAP SETUID SYS_ADMIN SYS_BOOT SYS_CHROOT SYS_MODULE SYS_NICE SYS_PACCT SYS_PTRACE SYS_RAWIO SYS_RESOURCE SYS_TIME
  SYS_TTY_CONFIG SYSLOG WAKE_ALARM AUDIT_READ BPF CHECKPOINT_RESTORE PERFMON`);

const TMPFS_OPTIONS = words(`
  defaults ro rw suid nosuid dev nodev exec noexec sync async dirsync remount mand nomand atime noatime diratime
  nodiratime bind rbind unbindable runbindable private rprivate shared rshared slave rslave relatime norelatime
  strictatime nostrictatime mode uid gid nr_inodes nr_blocks mpol`);

const IPC_SYSCTL = /^(fs\.mqueue\..|kernel\.(msgmax|msgmnb|msgmni|sem|shmall|shmmax|shmmni|shm_rmid_forced)$)/;

const SECURITY_OPTION: Format = {
  pattern: /^(no-new-privileges|apparmor|label|credentialspec|credentialspecdomainless)([:=]|$)/,
  description: "no-new-privileges, apparmor:PROFILE, label:VALUE or credentialspec:PATH",
};

const MEASURED = "floci-io/floci: EcsLinuxParameters, which records ECS's answers";

const CREDENTIAL_SPEC: Format = {
  pattern: /^credentialspec(domainless)?:./,
  description: "credentialspec:ARN or credentialspecdomainless:ARN",
};

export const RUNTIME_RULES: TaskRule[] = [
  error(
    "health-check-limits",
    "A health check has a command, an interval of 5-300, a timeout of 2-60, 1-10 retries and a start period of 0-300.",
    ecsApi("HealthCheck"),
    eachContainer((container, report) => {
      const check = container.at("healthCheck");
      const command = check.at("command");
      const [first, second] = command.items;
      if (command.state === "known" && !second && (!first || first.value === "CMD" || first.value === "CMD-SHELL")) {
        report(command, 'has nothing to run. Give one such as ["CMD-SHELL", "curl -f http://localhost/"].');
      }
      checkRange(report, check.at("interval"), 5, 300, "seconds");
      checkRange(report, check.at("timeout"), 2, 60, "seconds");
      checkRange(report, check.at("retries"), 1, 10);
      checkRange(report, check.at("startPeriod"), 0, 300, "seconds");
    }),
  ),
  warning(
    "health-check-command",
    "A health check's command starts with `CMD` or `CMD-SHELL`. ECS registers others, but may never run them.",
    `${ecsApi("HealthCheck.command")}; aws/aws-cdk#34389`,
    eachContainer((container, report) => {
      const command = container.at("healthCheck").at("command");
      const first = command.items[0]?.value;
      if (first !== undefined && !["CMD", "CMD-SHELL", "NONE"].includes(first)) {
        report(command, 'does not start with "CMD" or "CMD-SHELL", so the check may never run. Put one of them first.');
      }
    }),
  ),
  error(
    "restart-policy",
    "A restart policy has a period of 60 to 1800 seconds and ignores at most 50 exit codes.",
    ecsApi("ContainerRestartPolicy"),
    eachContainer((container, report) => {
      checkRange(report, container.at("restartPolicy").at("restartAttemptPeriod"), 60, 1800, "seconds");
      checkCount(report, container.at("restartPolicy").at("ignoredExitCodes"), 50, "exit codes");
    }),
  ),
  error(
    "ulimit",
    "A soft limit is not above its hard limit.",
    observed("ecs-ulimit-soft-over-hard"),
    eachContainer((container, report) => {
      for (const ulimit of container.at("ulimits").items) {
        const [soft, hard] = [ulimit.at("softLimit"), ulimit.at("hardLimit").value];
        // A hard limit of -1 means that there is none.
        if (soft.value !== undefined && hard !== undefined && hard >= 0 && soft.value > hard) {
          report(soft, `is ${soft.value}, above the hard limit of ${hard}. Lower it, or raise hardLimit.`);
        }
      }
    }),
  ),
  error(
    "sysctl",
    "A kernel parameter belongs to a network or IPC namespace that the task does not share with the host.",
    ecsApi("SystemControl, RegisterTaskDefinition.ipcMode"),
    eachContainer((container, report, { request, networkMode, isFargate }) => {
      for (const name of container.at("systemControls").items.map((control) => control.at("namespace"))) {
        checkGiven(report, name, ". Name the kernel parameter.");
        if (name.value?.startsWith("net.")) {
          if (networkMode === "host")
            checkUnset(report, name, "the task shares the host's network. Set it on the host.");
        } else if (IPC_SYSCTL.test(name.value ?? "")) {
          if (request.at("ipcMode").value === "host")
            checkUnset(report, name, "the task shares the host's IPC. Set it on the host.");
        } else if (isFargate || name.value !== "kernel.domainname") {
          checkUnset(
            report,
            name,
            "a container can set only net.*, fs.mqueue.* and the kernel's msg*, sem and shm* parameters. Set it on an EC2 host.",
          );
        }
      }
    }),
  ),
  error(
    "capability-name",
    "Added and dropped capabilities are Linux capabilities, without `CAP_`.",
    `${ecsApi("KernelCapabilities")}; ${MEASURED}`,
    eachContainer((container, report) => {
      const capabilities = container.at("linuxParameters").at("capabilities");
      for (const field of [...capabilities.at("add").items, ...capabilities.at("drop").items]) {
        const name = field.value?.toUpperCase();
        if (name === undefined || CAPABILITIES.includes(name)) continue;
        const likely = likelySpelling(name.replace(/^CAP_/, ""), CAPABILITIES);
        report(
          field,
          `${quote(field.value)} is not a capability that ECS knows. ${likely ? `Did you mean "${likely}"?` : "Use a name such as NET_ADMIN."}`,
        );
      }
    }),
  ),
  error(
    "linux-memory",
    "`maxSwap` is not negative and comes with a swappiness of 0 to 100; shared memory is at least 1 MiB.",
    `${ecsApi("LinuxParameters")}; ${MEASURED}`,
    eachContainer((container, report, { mayBeFargate }) => {
      const linux = container.at("linuxParameters");
      checkRange(report, linux.at("swappiness"), 0, 100);
      checkRange(report, linux.at("maxSwap"), 0, Infinity);
      checkRange(report, linux.at("sharedMemorySize"), 1, Infinity, "MiB");
      // The reference gives swappiness a default, but ECS refuses to apply it.
      if (linux.at("maxSwap").isSet && !mayBeFargate)
        checkGiven(report, linux.at("swappiness"), " with maxSwap. Give 0 to 100; 60 is Linux's default.");
    }),
  ),
  warning(
    "swappiness-ignored",
    "`swappiness` comes with `maxSwap`.",
    ecsApi("LinuxParameters.swappiness"),
    eachContainer((container, report, { mayBeFargate }) => {
      const linux = container.at("linuxParameters");
      if (mayBeFargate || !linux.at("maxSwap").isEmpty) return;
      checkUnset(report, linux.at("swappiness"), "ECS ignores it without maxSwap. Set that too.");
    }),
  ),
  error(
    "tmpfs",
    "A tmpfs mount has an absolute path, a size and known options.",
    `${ecsApi("Tmpfs")}; ${MEASURED}`,
    eachContainer((container, report) => {
      for (const mount of container.at("linuxParameters").at("tmpfs").items) {
        checkFormat(report, mount.at("containerPath"), { pattern: /^\//, description: "an absolute path" });
        checkRange(report, mount.at("size"), 1, Infinity, "MiB");
        for (const option of mount.at("mountOptions").items) {
          const name = option.value?.split("=", 1)[0];
          if (name === undefined || TMPFS_OPTIONS.includes(name)) continue;
          const fix = name.includes(",") ? "Give each as an item of its own." : suggestion(name, TMPFS_OPTIONS);
          report(option, `${quote(name)} is not a mount option. ${fix}`);
        }
      }
    }),
  ),
  error(
    "security-options",
    "Docker security options are of a known kind, and there is at most one well-formed credential spec.",
    `${ecsApi("ContainerDefinition.dockerSecurityOptions, credentialSpecs")}; aws/amazon-ecs-agent#896`,
    eachContainer((container, report) => {
      for (const option of container.at("dockerSecurityOptions").items) checkFormat(report, option, SECURITY_OPTION);
      for (const spec of container.at("credentialSpecs").items) checkFormat(report, spec, CREDENTIAL_SPEC);
      checkCount(report, container.at("credentialSpecs"), 1, "credential specs");
    }),
  ),
];
