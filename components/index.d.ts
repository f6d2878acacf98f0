// The public surface. index.js loads its values.
export { InputError, type Problem } from "./base/problem";
export type { Finding, Severity } from "./base/rule";
export type { Waiver } from "./base/waivers";
export * from "./container-cluster";
export * from "./core";
export * from "./daemon";
export * from "./ecs";
export * from "./eks";
export * from "./host";
export * from "./kubernetes";
export * from "./network";
export { DynamicProvider } from "./provider/stub";
export * from "./registry";
