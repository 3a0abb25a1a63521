"use strict";
// Stylesheets say "dark" once, in a media query. A reader's own choice turns those rules on or off.
{
  const darkRules = [...document.styleSheets[0].cssRules]
    .filter((rule) => /prefers-color-scheme: dark/.test(rule.conditionText ?? ""))
    .map((rule) => [rule.media, rule.media.mediaText]);
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  const root = document.documentElement;

  const apply = (theme) => {
    root.dataset.theme = theme ?? "system";
    for (const [media, own] of darkRules) media.mediaText = { dark: "screen", light: "not all" }[theme] ?? own;
  };
  const stored = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // The browser forbids storage, so the choice lasts for this page.
    }
  };
  apply(stored((storage) => storage.getItem("theme")));

  addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const shown = root.dataset.theme === "system" ? system() : root.dataset.theme;
    const other = shown === "dark" ? "light" : "dark";
    const theme = other === system() ? null : other;
    apply(theme);
    stored((storage) => (theme ? storage.setItem("theme", theme) : storage.removeItem("theme")));
  });
}
