// A run's report in the console.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { served } from "../support/admin.js";
import { completed, httpGuest } from "../support/guests.js";
import { useChromium, visit } from "./browser.js";

useChromium();

const SVG = '<svg width="40" height="20"><script>alert(1)</script><rect width="40" height="20"/></svg>';

async function reportOf(output, files = {}) {
  const attached = Object.entries(files).map(([name, text]) => ({ name, base64: btoa(text) }));
  const answer = (task, response) =>
    response.end(JSON.stringify(completed(task, output, { attached_files: attached })));
  const [host, guest] = [await served("Platform"), await httpGuest("zenith", answer)];
  await host.node.peers.add(guest.card);
  const { runId } = await host.node.workflows.run({ steps: [{ id: "a", to: "zenith", input: { topic: "冷链" } }] });
  await host.node.workflows.wait(runId);
  const visitor = await visit(host);
  await visitor.open(`workflows/${runId}`);
  return { ...visitor, report: visitor.page.locator(".report") };
}

test("the report shows Markdown and tables, and is downloaded as it is shown", async () => {
  const summary = "## This week\n\n**要点：**涨价 <img src=x onerror=alert(1)> ![far](https://a.test/i.png)";
  const { page, report, press, flaws } = await reportOf(
    { summary, rivals: [{ name: "Acme", staff: 40 }] },
    { "notes.txt": "Notes" },
  );
  const saved = async (label) => {
    const [download] = await Promise.all([page.waitForEvent("download"), press(label)]);
    return readFileSync(await download.path(), "utf8");
  };
  await report.getByRole("heading", { name: "This week" }).waitFor();
  await report.getByRole("row", { name: "Acme 40" }).waitFor();
  expect([await report.locator("b").textContent(), await report.locator("img").count()]).toEqual(["要点：", 0]);
  expect(await flaws()).toEqual([]);

  await page.getByLabel("Name the agents").uncheck();
  await report.getByText("ZENITH").first().waitFor({ state: "detached" });
  expect(await saved("HTML")).not.toMatch(/zenith/i);
  await page.getByLabel("The customer's copy").check();
  await report.getByText("The chain").waitFor({ state: "detached" });
  await page.getByText("Download the files (1)").click();
  expect(await saved("notes.txt · 5 byte")).toBe("Notes");
});

test("a picture is drawn where the Markdown names it, and its script does not run", async () => {
  const { report } = await reportOf({ summary: "![Trend](chart.svg)" }, { "chart.svg": SVG });
  const width = report.getByAltText("Trend").evaluate((picture) => picture.decode().then(() => picture.naturalWidth));
  expect(await width).toBe(40);
});
