// Reads the fields of JSON that is not quite as the protocol has it. A null is the same as no field.

import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";

type Given = Json | undefined;

export function inSnakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function valuesOf(given: Given, names: string[]): NonNullable<Json>[] {
  return isObject(given)
    ? names.map((name) => given[name] ?? given[inSnakeCase(name)]).filter((each) => each != null)
    : [];
}

/** The first of these fields that is there, under its name or, as ProtoJSON allows, in snake_case. */
export function fieldOf(given: Given, ...names: string[]): NonNullable<Json> | undefined {
  return valuesOf(given, names)[0];
}

/** The first that is not empty. A number counts, as an id or a version may be written as one. */
export function textOf(given: Given, ...names: string[]): string {
  return String(valuesOf(given, names).find((value) => typeof value !== "object" && value !== "") ?? "");
}

export function objectOf(given: Given, ...names: string[]): JsonObject | undefined {
  return valuesOf(given, names).find(isObject);
}

/** One entry may stand for a list of one. */
export function listOf(given: Given, ...names: string[]): NonNullable<Json>[] {
  return [fieldOf(given, ...names)].flat().filter((entry) => entry != null);
}

export function textsOf(given: Given, ...names: string[]): string[] {
  return listOf(given, ...names).filter((entry) => typeof entry === "string");
}
