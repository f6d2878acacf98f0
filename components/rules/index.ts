export type { Finding, RuleInfo, Severity } from "../base/rule";
export { applyWaivers, type Waiver } from "../base/waivers";
export { RULES } from "./catalogue";
export { checkFargateProfile, checkService, checkTaskDefinition } from "./check";
