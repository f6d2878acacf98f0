import { either } from "../../base/problem";
import { error, warning } from "../../base/rule";
import { type FargateCpuTier, fargateTiers, smallestFargateSize } from "../fargate-sizes";
import { checkGiven, checkRange, checkUnset } from "../field-checks";
import { ecsApi, observed } from "../sources";
import { type Container, eachContainer, onFargate, type Task, type TaskRule } from "./task";

const osOf = (task: Task): string => (task.isWindows ? "windows" : "linux");

function describeMemory({ memory }: FargateCpuTier): string {
  const [first = 0, second = 0] = memory;
  return memory.length <= 4
    ? `${either(memory)} MiB`
    : `${first} to ${memory.at(-1)} MiB in steps of ${second - first}`;
}

function nearestSize(task: Task, holding: string): string {
  const nearest = smallestFargateSize({ cpu: task.cpu, memory: task.memory, os: osOf(task) });
  return nearest
    ? `the nearest size that holds ${holding} is ${nearest.cpu} / ${nearest.memory}.`
    : `no Fargate size holds ${holding}, so shrink the task or run it on EC2.`;
}

const total = (task: Task, amountOf: (container: Container) => number | undefined): number =>
  task.containers.reduce((sum, container) => sum + Math.max(0, amountOf(container) ?? 0), 0);

const reserved = (task: Task): number => total(task, (container) => container.at("memoryReservation").value);

export const SIZE_RULES: TaskRule[] = [
  error(
    "fargate-size",
    "A Fargate task has a CPU and memory pair that Fargate offers for its operating system.",
    `${ecsApi("RegisterTaskDefinition.memory")}; aws-cloudformation/cfn-lint#4668`,
    onFargate((task, report) => {
      const { request, cpu, memory } = task;
      checkGiven(report, request.at("cpu"), " on Fargate. Give the task's CPU units, such as 1024.");
      checkGiven(report, request.at("memory"), " on Fargate. Give the task's MiB, such as 2048.");
      if (cpu === undefined) return;
      const tiers = fargateTiers(osOf(task));
      const tier = tiers.find((candidate) => candidate.cpu === cpu);
      if (tier === undefined) {
        const offer = `Fargate offers ${task.isWindows ? "Windows tasks " : ""}${either(tiers.map((each) => each.cpu))}`;
        report(request.at("cpu"), `is ${cpu}, but ${offer} CPU units; ${nearestSize(task, "this task")}`);
      } else if (memory !== undefined && !tier.memory.includes(memory)) {
        report(
          request.at("memory"),
          `${cpu} CPU units allow ${describeMemory(tier)}; ${nearestSize(task, `${memory} MiB`)}`,
        );
      }
    }),
  ),
  error(
    "task-size",
    "Off Fargate, a task has 128 to 196608 CPU units and some memory, if it states them.",
    ecsApi("RegisterTaskDefinition.cpu"),
    ({ request, cpu, memory, mayBeFargate }, report) => {
      if (mayBeFargate) return;
      if (cpu !== undefined && (cpu < 128 || cpu > 196608)) {
        report(request.at("cpu"), `is ${cpu}, but must be from 128 to 196608 CPU units, or left out.`);
      }
      if (memory === 0) report(request.at("memory"), "is 0. Give the task's MiB, or leave it out.");
    },
  ),
  error(
    "memory-required",
    "The task, or else each container, states its memory.",
    ecsApi("ContainerDefinition.memory"),
    eachContainer((container, report, { request, mayBeFargate }) => {
      if (mayBeFargate || !request.at("memory").isEmpty) return;
      if (container.at("memory").or(0) === 0 && container.at("memoryReservation").or(0) === 0) {
        report(container.at("memory"), "is required. Set memory or memoryReservation here, or memory on the task.");
      }
    }),
  ),
  error(
    "container-size",
    "A container's CPU is not negative, and its memory is at least the 6 MiB that Docker needs.",
    ecsApi("ContainerDefinition.memory"),
    eachContainer((container, report, { mayBeFargate }) => {
      const [memory, reservation] = [container.at("memory"), container.at("memoryReservation")];
      checkRange(report, container.at("cpu"), 0, Infinity);
      if (memory.value !== 0) checkRange(report, memory, 6, Infinity, "MiB");
      if (reservation.value !== 0) checkRange(report, reservation, mayBeFargate ? 1 : 6, Infinity, "MiB");
    }),
  ),
  error(
    "memory-reservation",
    "A container reserves no more memory than its own limit.",
    "awsdocs/amazon-ecs-developer-guide#242",
    eachContainer((container, report) => {
      const [limit, reservation] = [container.at("memory").value, container.at("memoryReservation")];
      if (limit && (reservation.value ?? 0) > limit) {
        report(
          reservation,
          `is ${reservation.value}, above the container's memory of ${limit}. Lower it, or raise memory.`,
        );
      }
    }),
  ),
  error(
    "container-above-task",
    "No container has more CPU or memory than its task.",
    "pulumi/pulumi-awsx#1220",
    eachContainer((container, report, task) => {
      for (const key of ["cpu", "memory", "memoryReservation"] as const) {
        const [own, whole] = [container.at(key), key === "cpu" ? task.cpu : task.memory];
        if (whole && (own.value ?? 0) > whole) {
          report(own, `is ${own.value}, but the whole task has ${whole}. Lower it, or enlarge the task.`);
        }
      }
    }),
  ),
  error("cpu-sum", "The containers' CPU adds up to no more than the task's.", "aws/aws-cdk#24629", (task, report) => {
    const sum = total(task, (container) => container.at("cpu").value);
    if (task.cpu && sum > task.cpu) {
      report(task.request.at("cpu"), `is ${task.cpu}, but the containers claim ${sum}. Raise it, or lower theirs.`);
    }
  }),
  error(
    "memory-sum",
    "The containers' memory reservations add up to no more than the task's memory.",
    ecsApi("ContainerDefinition.memory"),
    (task, report) => {
      const sum = reserved(task);
      if (task.memory && sum > task.memory) {
        report(
          task.request.at("memory"),
          `is ${task.memory}, but the containers reserve ${sum}. Raise it, or lower theirs.`,
        );
      }
    },
  ),
  warning(
    "memory-overcommitted",
    "The task's memory also covers the limits of the containers that have no reservation.",
    ecsApi("ContainerDefinition.memory"),
    (task, report) => {
      const sum = total(task, (container) => container.at("memoryReservation").or(container.at("memory").value ?? 0));
      if (task.memory && sum > task.memory && reserved(task) <= task.memory) {
        report(
          task.request.at("memory"),
          `is ${task.memory}, but the containers count on ${sum}. Raise it, or give them a lower memoryReservation.`,
        );
      }
    },
  ),
  error(
    "ephemeral-storage",
    "Ephemeral storage is 21 to 200 GiB, and not asked of a task that is only for EC2.",
    `${ecsApi("EphemeralStorage")}; ${observed("ecs-fargate-ephemeral-storage-ec2")}`,
    ({ request, runsOn, mayBeFargate }, report) => {
      const storage = request.at("ephemeralStorage");
      checkRange(report, storage.at("sizeInGiB"), 21, 200, "GiB");
      if (runsOn.has("EC2") && !mayBeFargate)
        checkUnset(report, storage, "tasks on EC2 use the host's disk. Remove it, or use Fargate.");
    },
  ),
];
