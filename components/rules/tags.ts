import type { Tag } from "@aws-sdk/client-ecs";
import { quote } from "../base/problem";
import type { Report } from "../base/rule";
import type { Field, Place } from "./field";
import { checkCount, checkGiven, checkUnique } from "./field-checks";

export const MOST_TAGS = 50;
const ECS_CHARACTERS = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;
const isLonger = (text: string, most: number): boolean => text.length > most && [...text].length > most;

/** The limits that ECS and EKS share. */
export function checkTag(report: Report, keyPlace: Place, key: string, value: Field<string>): void {
  if (isLonger(key, 128)) report(keyPlace, `${quote(key)} is too long. Use up to 128 characters.`);
  if (/^aws:/i.test(key)) report(keyPlace, `${quote(key)} starts with "aws:", which is reserved. Use another prefix.`);
  if (isLonger(value.value ?? "", 256)) report(value, "is too long. Use up to 256 characters.");
}

export function checkEcsTags(report: Report, tags: Field<Tag[]>): void {
  checkCount(report, tags, MOST_TAGS, "tags");
  const keys = tags.items.map((tag) => tag.at("key"));
  checkUnique(report, keys, "Keep one value for each key.");
  for (const tag of tags.items) {
    checkGiven(report, tag.at("key"), ". Give the tag a key.");
    checkTag(report, tag.at("key"), tag.at("key").value ?? "", tag.at("value"));
    for (const part of [tag.at("key"), tag.at("value")]) {
      if (!ECS_CHARACTERS.test(part.value ?? "")) {
        report(part, "has a character that ECS refuses in tags. Use letters, digits, spaces and _ . : / = + - @.");
      }
    }
  }
}
