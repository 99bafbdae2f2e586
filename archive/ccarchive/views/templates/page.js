const filter = document.getElementById("filter");
const onlyUser = document.getElementById("only-user");
const messages = [...document.querySelectorAll(".message")];

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const message of messages) {
    const text = message.textContent.toLowerCase();
    message.hidden =
      !words.every((word) => text.includes(word)) ||
      (onlyUser.checked && !message.classList.contains("user"));
  }
  const shown = messages.filter((message) => !message.hidden).length;
  document.getElementById("matches").value =
    shown === messages.length ? "" : `${shown} of ${messages.length}`;
}
filter.addEventListener("input", applyFilter);
onlyUser.addEventListener("change", applyFilter);

// A link must reach its message even if the filter has hidden it.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", () => {
    filter.value = "";
    applyFilter();
  });
}

document.getElementById("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
});
