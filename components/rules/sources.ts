// How rules cite where they come from.

/** Cites a type or field of the ECS API reference. */
export const ecsApi = (member: string): string => `ECS API reference: ${member}`;

/** Cites a page of the ECS developer guide. */
export const ecsGuide = (page: string): string => `ECS developer guide: ${page}`;

/** Cites a record of a real deployment that the cdk-preflight project publishes. */
export const observed = (record: string): string => `badmintoncryer/cdk-preflight: pf-${record}`;
