import { jsonObject, named } from "./shapes/index.js";

// The routes that import this file have a schema of their own under that one's name.
named.add(jsonObject, { id: "JsonObject" });

export * from "./shapes/index.js";
