// A chart is one stop for the Tab key, and the arrow keys move between its points.
for (const chart of document.querySelectorAll("svg[data-points]")) {
  const points = [...chart.querySelectorAll("a")];
  const choose = (chosen) => points.forEach((point) => point.setAttribute("tabindex", point === chosen ? 0 : -1));
  choose(chart.closest(".bars") ? points[0] : points.at(-1));
  chart.closest(".chart").addEventListener("keydown", (event) => {
    const at = points.indexOf(document.activeElement);
    const moves = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1 };
    const next = points[{ ...moves, Home: 0, End: points.length - 1 }[event.key]];
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(next);
    next.focus();
  });
}
