// The system's Chromium, or with TEST_BROWSER=firefox its Firefox, signed in to a node's console.

import { createRequire } from "node:module";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import which from "which";

const AXE = createRequire(import.meta.url)("axe-core").source;
export const PHONE = { viewport: { width: 375, height: 740 } };

let browser = null;

const LAUNCH = {
  chromium: () =>
    chromium.launch({ executablePath: process.env.CHROMIUM ?? which.sync("chromium"), args: ["--disable-quic"] }),
  // This channel is a stock Firefox, driven by WebDriver BiDi. With no DNS, it cannot call its makers.
  firefox: async () =>
    (await import("playwright-for-firefox")).firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX ?? which.sync("firefox-esr", { nothrow: true }) ?? which.sync("firefox"),
      firefoxUserPrefs: { "network.dns.disabled": true },
    }),
};

export function useBrowser(name = process.env.TEST_BROWSER ?? "chromium") {
  beforeAll(async () => {
    browser = await LAUNCH[name]();
  });
  afterAll(() => browser?.close());
}

export const useChromium = () => useBrowser("chromium");

/** The test fails if the page throws, breaks its own policy, opens an alert or asks any other server for anything. */
export async function visit({ node, url, link }, { signIn = true, ...options } = {}) {
  const context = await browser.newContext({ locale: "en-GB", reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(30_000);
  const [page, faults] = [await context.newPage(), []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(`${url}/`) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(signIn ? (link ?? (await node.tokens.link(url)).link) : url);
  await page.getByRole(signIn ? "navigation" : "main").waitFor();
  const within = async () => ((await page.getByRole("dialog").count()) > 0 ? page.getByRole("dialog").last() : page);
  return {
    page,
    open: (place) => page.goto(`${url}/#/${place}`),
    press: async (name) => (await within()).getByRole("button", { name, exact: true }).first().click(),
    follow: (name) => page.getByRole("link", { name }).first().click(),
    fill: (label, text) => page.getByLabel(label, { exact: true }).fill(text),
    sees: (text) => page.getByRole("main").getByText(text).first().waitFor(),
    /** What axe holds to be serious or critical, and whatever is wider than the screen. */
    async flaws() {
      await page.locator(".loading").first().waitFor({ state: "detached" });
      if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(AXE);
      return page.evaluate(async () => {
        const { violations } = await window.axe.run({ preload: false, resultTypes: ["violations"] });
        const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        const overflow = document.documentElement.scrollWidth > innerWidth ? ["wider than the screen"] : [];
        return [
          ...overflow,
          ...serious.flatMap(({ id, nodes }) =>
            nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
          ),
        ];
      });
    },
  };
}
