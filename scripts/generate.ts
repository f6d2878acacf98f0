// `npm run generate`: writes the files that are made from the source. A unit test fails while one of them is stale.
import { writeFileSync } from "node:fs";
import { API_PAGE, apiPage } from "./api-doc";
import { CATALOGUE_FILE, componentCatalogue } from "./component-rules";
import { configSchema, SCHEMA_FILE } from "./config-schema";
import { RULES_PAGE, rulesPage } from "./rules-doc";

/** What renders each generated file. */
export const GENERATED: Record<string, () => string> = {
  [CATALOGUE_FILE]: componentCatalogue,
  [API_PAGE]: apiPage,
  [RULES_PAGE]: rulesPage,
  [SCHEMA_FILE]: configSchema,
};

if (require.main === module) {
  for (const [file, render] of Object.entries(GENERATED)) writeFileSync(file, render());
}
