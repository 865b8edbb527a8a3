// A page that is used with no mouse: each control is reached with Tab, or the test fails.

const MAX_TABS = 150;

export function byKeyboard(page) {
  const scope = async () => ((await page.getByRole("dialog").count()) > 0 ? page.getByRole("dialog").last() : page);
  async function reach(target) {
    const wanted = await target.first().elementHandle();
    const place = () =>
      wanted.evaluate((each) => {
        const { activeElement } = document;
        const isBefore = each.compareDocumentPosition(activeElement) & Node.DOCUMENT_POSITION_FOLLOWING;
        return each === activeElement ? null : isBefore ? "Shift+Tab" : "Tab";
      });
    for (let tabs = 0, key = await place(); key; key = await place()) {
      if (++tabs > MAX_TABS) throw new Error(`Tab does not reach ${target}`);
      await page.keyboard.press(key);
    }
  }
  const field = async (label) => (await scope()).getByLabel(label, { exact: true });
  const hit = (target, key) => reach(target).then(() => page.keyboard.press(key));
  return {
    press: async (name, inside) => hit((inside ?? (await scope())).getByRole("button", { name, exact: true }), "Enter"),
    follow: (name) => hit(page.getByRole("link", { name, exact: true }), "Enter"),
    tick: async (label) => hit(await field(label), "Space"),
    unfold: async () => hit((await scope()).locator("summary"), "Enter"),
    async fill(label, text) {
      await hit(await field(label), "ControlOrMeta+a");
      await page.keyboard.insertText(text);
    },
    async pick(label, value) {
      const menu = await field(label);
      await menu.locator(`option[value="${value}"]`).waitFor({ state: "attached" });
      await hit(menu, "Home");
      for (let left = await menu.locator("option").count(); left > 0 && (await menu.inputValue()) !== value; left--)
        await page.keyboard.press("ArrowDown");
    },
    async choose(name) {
      const wanted = page.getByRole("radio", { name });
      await wanted.waitFor();
      await reach(page.getByRole("radio", { checked: true }));
      for (let left = await page.getByRole("radio").count(); left > 0 && !(await wanted.isChecked()); left--)
        await page.keyboard.press("ArrowDown");
    },
    /** The dialog that picks a file is the system's. */
    async attach(label, files) {
      await reach(await field(label));
      await (await field(label)).setInputFiles(files);
    },
  };
}

/** A small screen, in Chinese and in the dark theme. */
export async function asPhoneAtNight(page) {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.evaluate(() => Object.assign(localStorage, { lang: "zh", theme: "dark" }));
  await page.reload();
  await page.locator("html[lang=zh-CN][data-theme=dark] main h1").waitFor();
}
