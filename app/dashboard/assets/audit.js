{
  // A link to a finding that lies on another page of the audit turns to that page.
  const turnToFinding = () => {
    const id = location.hash.match(/^#finding-(\w+)$/)?.[1];
    const isAudit = /^\/audits\/\d+$/.test(location.pathname);
    if (!id || !isAudit || document.getElementById(`finding-${id}`)) return;
    if (location.search !== `?finding=${id}`) location.replace(`?finding=${id}${location.hash}`);
  };
  addEventListener("hashchange", turnToFinding);
  turnToFinding();

  // A fold that holds only a link is filled from the page that the link leads to.
  const load = async ({ target: fold }) => {
    const link = fold.matches?.("details[data-load][open]") && fold.querySelector(":scope > p > a");
    if (!link || fold.ariaBusy === "true") return;
    fold.ariaBusy = "true";
    link.textContent = "Loading…";
    const text = await fetch(link.href).then((response) => response.text()).catch(() => "");
    const part = new DOMParser().parseFromString(text, "text/html").getElementById(link.hash.slice(1));
    fold.ariaBusy = "false";
    if (!part) return (link.textContent = "It could not be loaded. Open it as a page.");
    part.removeAttribute("id");
    link.parentElement.replaceWith(part);
  };
  document.addEventListener("toggle", load, true);

  const copy = async (button) => {
    const response = await fetch(button.dataset.copyFrom);
    if (!response.ok) throw new Error(response.statusText);
    const text = await response.text();
    if (navigator.clipboard) return navigator.clipboard.writeText(text);
    // A page that came over plain HTTP has no clipboard object.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const done = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    if (!done) throw new Error("the browser refused");
  };
  document.addEventListener("click", async ({ target }) => {
    if (target.matches("td .badge")) target.closest("tr").querySelector(".errors")?.toggleAttribute("open");
    if (!target.matches("[data-copy-from]")) return;
    target.textContent = await copy(target).then(() => "Copied", () => "Not copied: download it");
    setTimeout(() => (target.textContent = "Copy"), 3000);
  });
}
