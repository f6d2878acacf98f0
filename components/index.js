// The values of index.d.ts. Each is loaded on first use, so a program pays only for the components that it has.
// Node finds the names for an ES module by scanning this text, so it is plain JavaScript with one assignment for each.
exports.InputError = () => require("./base/problem");
exports.defineDaemon = () => require("./daemon");
exports.extendDaemon = () => require("./daemon");
exports.presets = () => require("./daemon");
exports.references = () => require("./daemon");
exports.coverageReport = () => require("./core");
exports.DynamicProvider = () => require("./provider/stub");
exports.Network = () => require("./network");
exports.RegistryTar = () => require("./registry");
exports.DockerFleet = () => require("./host");
exports.DockerHost = () => require("./host");
exports.HostDaemon = () => require("./host");
exports.HostDirectory = () => require("./host");
exports.HostVolume = () => require("./host");
exports.ImageTar = () => require("./host");
exports.ServiceConnectRelay = () => require("./host");
exports.serviceConnectProxy = () => require("./host");
exports.EcsCluster = () => require("./ecs");
exports.EcsSchedule = () => require("./ecs");
exports.EcsService = () => require("./ecs");
exports.EcsTask = () => require("./ecs");
exports.ManagedDaemon = () => require("./ecs");
exports.readTaskDefinition = () => require("./ecs");
exports.readTaskDefinitionFile = () => require("./ecs");
exports.NodeContainer = () => require("./kubernetes");
exports.SidecarInjector = () => require("./kubernetes");
exports.EksCluster = () => require("./eks");
exports.ContainerCluster = () => require("./container-cluster");

for (const [name, load] of Object.entries(exports)) {
  Object.defineProperty(exports, name, { get: () => load()[name] });
}
// Without this mark, TypeScript's `import * as` would copy the exports.
Object.defineProperty(exports, "__esModule", { value: true });
