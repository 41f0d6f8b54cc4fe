// Shows the entries that hold every word of the query.
const query = document.querySelector("input");
const links = document.querySelectorAll("nav li");
const entries = [...document.querySelectorAll("article")].map((article, position) => ({
  elements: [article, links[position]],
  text: article.textContent.toLowerCase(),
}));

query.addEventListener("input", () => {
  const words = query.value.toLowerCase().split(" ").filter(Boolean);
  let found = 0;
  for (const { elements, text } of entries) {
    const matches = words.every((word) => text.includes(word));
    for (const element of elements) element.hidden = !matches;
    if (matches) found += 1;
  }
  for (const element of document.querySelectorAll(".browse")) element.hidden = words.length > 0;
  document.querySelector("output").value = words.length > 0 ? `${found} of ${entries.length}` : "";
  scrollTo(0, 0);
});
