// The part of Terraform's plugin protocol that the adapter uses. Versions 5 and 6 share their field numbers.

export interface Value {
  msgpack?: Uint8Array;
}

export interface AttributePath {
  steps: { attribute?: string; key?: string; index?: number }[];
}

export interface Diagnostic {
  /** 1 is an error. */
  severity: number;
  summary: string;
  detail?: string;
  path?: AttributePath;
}

export interface Attribute {
  name: string;
  /** A type as JSON. An attribute has this or `nested`. */
  type?: string;
  nested?: { attributes: Attribute[]; nesting: number };
  required?: boolean;
  optional?: boolean;
  computed?: boolean;
  sensitive?: boolean;
}

export interface Block {
  attributes: Attribute[];
  blocks: { name: string; block: Block; nesting: number; maxItems?: number }[];
}

export interface Schemas {
  provider: { block: Block };
  resources: Record<string, { block: Block }>;
  dataSources: Record<string, { block: Block }>;
}

export interface Stored {
  state?: Value;
  private?: Uint8Array;
}

interface ConfigRequest {
  type: string;
  config: Value;
}

interface ChangeRequest extends ConfigRequest {
  prior: Value;
  next?: Value;
  private?: Uint8Array;
}

/** Each call's request and response. */
export interface Calls {
  GetSchema: [object, Schemas];
  /** `type` is Terraform's version here. */
  Configure: [ConfigRequest, object];
  ValidateResourceTypeConfig: [ConfigRequest, object];
  ValidateDataSourceConfig: [ConfigRequest, object];
  ReadDataSource: [ConfigRequest, Stored];
  ReadResource: [Stored & { type: string }, Stored];
  PlanResourceChange: [ChangeRequest, Stored & { replace: AttributePath[] }];
  ApplyResourceChange: [ChangeRequest, Stored];
  ImportResourceState: [{ type: string; id: string }, { found: Stored[] }];
}

export const RENAMED_IN_6: Partial<Record<keyof Calls, string>> = {
  GetSchema: "GetProviderSchema",
  Configure: "ConfigureProvider",
  ValidateResourceTypeConfig: "ValidateResourceConfig",
  ValidateDataSourceConfig: "ValidateDataResourceConfig",
};

const PROTO = `syntax = "proto3";
message Value { bytes msgpack = 1; }
message Step { oneof selector { string attribute = 1; string key = 2; int64 index = 3; } }
message Path { repeated Step steps = 1; }
message Diagnostic { int32 severity = 1; string summary = 2; string detail = 3; Path path = 4; }
message Attribute {
  string name = 1; string type = 2; bool required = 4; bool optional = 5; bool computed = 6; bool sensitive = 7;
  NESTED
}
message NestedType { repeated Attribute attributes = 1; int32 nesting = 3; }
message NestedBlock { string name = 1; Block block = 2; int32 nesting = 3; int64 maxItems = 5; }
message Block { repeated Attribute attributes = 2; repeated NestedBlock blocks = 3; }
message Schema { Block block = 2; }
message Empty {}
message Schemas {
  Schema provider = 1; map<string, Schema> resources = 2; map<string, Schema> dataSources = 3;
  repeated Diagnostic diagnostics = 4;
}
message Diagnostics { repeated Diagnostic diagnostics = 1; }
message ConfigRequest { string type = 1; Value config = 2; }
message ReadRequest { string type = 1; Value state = 2; bytes private = 3; }
message ReadResponse { Value state = 1; repeated Diagnostic diagnostics = 2; bytes private = 3; }
message ChangeRequest { string type = 1; Value prior = 2; Value next = 3; Value config = 4; bytes private = 5; }
message PlanResponse { Value state = 1; repeated Path replace = 2; bytes private = 3; repeated Diagnostic diagnostics = 4; }
message ApplyResponse { Value state = 1; bytes private = 2; repeated Diagnostic diagnostics = 3; }
message ImportRequest { string type = 1; string id = 2; }
message ImportResponse { repeated ReadRequest found = 1; repeated Diagnostic diagnostics = 2; }
service Provider {
  rpc GetSchema(Empty) returns (Schemas);
  rpc Configure(ConfigRequest) returns (Diagnostics);
  rpc ValidateResourceTypeConfig(ConfigRequest) returns (Diagnostics);
  rpc ValidateDataSourceConfig(ConfigRequest) returns (Diagnostics);
  rpc ReadDataSource(ConfigRequest) returns (ReadResponse);
  rpc ReadResource(ReadRequest) returns (ReadResponse);
  rpc PlanResourceChange(ChangeRequest) returns (PlanResponse);
  rpc ApplyResourceChange(ChangeRequest) returns (ApplyResponse);
  rpc ImportResourceState(ImportRequest) returns (ImportResponse);
}`;

/** Field 10 of an attribute is its nested type in version 6, and a flag in version 5. */
export function protoFor(version: 5 | 6): string {
  return PROTO.replace("NESTED", version === 6 ? "NestedType nested = 10;" : "");
}
