// Sort each group of rows by the heading that was clicked. Cells with no figure stay at the bottom.
for (const heading of document.querySelectorAll("th[scope=col]")) {
  heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const byNumber = heading.classList.contains("number");
    const compare = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      if (!byNumber) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
      const [x, y] = [a, b].map((cell) => Number(cell.dataset.key));
      return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
    };
    for (const body of heading.closest("table").tBodies) {
      body.append(...[...body.querySelectorAll("tr:not(.group)")].sort(compare));
    }
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  });
}
