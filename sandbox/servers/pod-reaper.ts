// No kubelet runs, so nothing confirms that a deleted pod has stopped. This does, or rollouts and deletes would hang.
import { setTimeout as sleep } from "node:timers/promises";
import { currentSettings } from "../settings";
import { kubernetesApi } from "./kubernetes";

async function main(): Promise<void> {
  const api = kubernetesApi(currentSettings());
  for (;;) {
    await sleep(300);
    try {
      for (const { metadata } of await api.list("/api/v1/pods?resourceVersion=0")) {
        if (!metadata.deletionTimestamp) continue;
        const options = { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } };
        await api.send("DELETE", `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`, options);
      }
    } catch (error) {
      console.error(String(error));
      await sleep(2000);
    }
  }
}

void main();
