import { error } from "../../base/rule";

const LARGEST_USER_DATA = 16 * 1024;

export const userDataSize = error<{ path: string; userData: string }>(
  "user-data-size",
  "A pool's user data is at most 16 KB before base64.",
  "EC2 guide, instancedata-add-user-data",
  ({ path, userData }, report) => {
    const size = Buffer.byteLength(userData);
    if (size <= LARGEST_USER_DATA) return;
    report(
      path,
      `makes ${size} bytes of user data with Longshore's own, and EC2 takes ${LARGEST_USER_DATA}. Shorten it, or have it fetch the rest.`,
    );
  },
);
