const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const [toolbar, filter, only, status, outline, timeBox] =
  ["toolbar", "filter", "only", "status", "outline", "time"].map(byId);
const messages = all(".message");
const MOST_MARKS = 2000;

// Going to a place. `current` is the message that the reader last chose.

let current = null;

function choose(element) {
  current?.classList.remove("current");
  current = element.closest(".message") ?? element;
  current.classList.add("current");
}

function goTo(element, unfold = true) {
  if (!element.closest(".message:not([hidden])")) {
    filter.value = "";
    only.selectedIndex = 0;
    applyFilter();
  }
  if (unfold) element.closest("details")?.setAttribute("open", "");
  showOutline(false);
  choose(element);
  const focused = current.querySelector(":scope > summary") ?? current;
  if (focused === current) current.tabIndex = -1;
  focused.focus({ preventScroll: true });
  current.scrollIntoView();
  // A long call would push its result, which is what was asked for, off the screen.
  if (element.getBoundingClientRect().top > innerHeight / 2) element.scrollIntoView();
}

function goToAddress() {
  const target = byId(location.hash.slice(1));
  if (target) goTo(target);
}

function isOnScreen(element) {
  const box = element.getBoundingClientRect();
  return box.bottom > toolbar.offsetHeight && box.top < innerHeight;
}

function placeOnScreen() {
  if (current?.matches(".message") && isOnScreen(current)) return current;
  return messages.find(isOnScreen);
}

function step(direction, selector) {
  const here = placeOnScreen();
  let index = messages.indexOf(here);
  if (!here || here === current) index += direction;
  for (; messages[index]; index += direction) {
    if (!messages[index].hidden && messages[index].matches(selector)) {
      return goTo(messages[index], false);
    }
  }
}

// The filter.

const searchable = new Map();

function holdsAll(message, words) {
  if (!words.length) return true;
  if (!searchable.has(message)) {
    const parts = textNodes(message).map((node) => node.data);
    searchable.set(message, parts.join("").toLowerCase());
  }
  return words.every((word) => searchable.get(message).includes(word));
}

function textNodes(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) {
    if (walker.currentNode.parentNode.tagName !== "BUTTON") nodes.push(walker.currentNode);
  }
  return nodes;
}

function markMatches(shown, words) {
  if (!window.Highlight) return;
  const marks = new Highlight();
  CSS.highlights.set("match", marks);
  if (!words.length) return;
  const pattern = new RegExp(words.map((word) => word.replace(/[^\w]/g, "\\$&")).join("|"), "gi");
  for (const message of shown) {
    for (const node of textNodes(message)) {
      for (const match of node.data.matchAll(pattern)) {
        if (marks.size >= MOST_MARKS) return;
        const ends = { startOffset: match.index, endOffset: match.index + match[0].length };
        marks.add(new StaticRange({ startContainer: node, endContainer: node, ...ends }));
      }
    }
  }
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = [];
  for (const message of messages) {
    message.hidden = !message.matches(only.value) || !holdsAll(message, words);
    if (!message.hidden) shown.push(message);
  }
  markMatches(shown, words);
  const filtering = words.length > 0 || only.selectedIndex > 0;
  document.body.classList.toggle("filtering", filtering);
  status.value = filtering ? `${shown.length} of ${messages.length}` : "";
}

function filterInPlace() {
  const place = placeOnScreen();
  const top = place?.getBoundingClientRect().top;
  applyFilter();
  if (place && !place.hidden) scrollBy(0, place.getBoundingClientRect().top - top);
  else scrollTo(0, 0);
}

// The outline, and the jump to a time or line.

function showOutline(shown) {
  outline.classList.toggle("open", shown);
  byId("outline-button").ariaExpanded = shown;
}

function addToOutline(tag, className, text) {
  const entry = document.createElement(tag);
  Object.assign(entry, { className, textContent: text });
  outline.querySelector("ol").appendChild(document.createElement("li")).append(entry);
  return entry;
}

function buildOutline() {
  let lastDay = "";
  for (const element of all("#conversation > .user, #conversation > .compaction")) {
    const [day, clock = ""] = element.dataset.time.split(" ");
    if (day !== lastDay) addToOutline("b", "day", day);
    lastDay = day;
    const words = (element.querySelector(".text") ?? element).textContent.slice(0, 120);
    const kind = ["compaction", "lost"].find((name) => element.classList.contains(name));
    const link = addToOutline("a", kind ? `to-${kind}` : "", words || "An image");
    link.href = `#${element.id}`;
    link.dataset.clock = clock;
  }
}

function nearest(elements, distance) {
  // Of equals the last: a clock time means the latest day that has it.
  return elements.reduce((best, one) => (distance(one) <= distance(best) ? one : best), elements[0]);
}

function placeFor(typed) {
  const text = typed.normalize("NFKC").trim().toLowerCase();
  const line = text.match(/^(?:l|line )?(\d+)$/);
  if (line) {
    return nearest(all("#conversation [id^=L]"), (one) => Math.abs(parseInt(one.id.slice(1)) - line[1]));
  }
  const timed = all("#conversation > [data-time*=':']");
  const time = text.match(/^(\d{4}-\d\d-\d\d)?[ t]*(?:(\d\d?)(?:[:.](\d\d))? ?([ap]m)?)?$/);
  if (!text || !time || time[2] > 23 || time[3] > 59) return null;
  let hour = Number(time[2] ?? 0);
  if (time[4]) hour = (hour % 12) + (time[4] === "pm" ? 12 : 0);
  const candidates = timed.filter((one) => one.dataset.time.startsWith(time[1] ?? ""));
  const minutes = (one) => one.dataset.time.slice(11, 13) * 60 + Number(one.dataset.time.slice(14));
  const best = nearest(candidates, (one) => Math.abs(minutes(one) - hour * 60 - (time[3] ?? 0)));
  return candidates.find((one) => one.dataset.time === best.dataset.time);
}

function jump() {
  const place = placeFor(timeBox.value);
  timeBox.setCustomValidity(place ? "" : "Nothing is there. Try 16:20, 2027-01-31 16:20 or L120.");
  if (timeBox.reportValidity()) location.hash = place.id;
  if (place) goTo(place);
}

// Copying.

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    status.value = "Copied";
  } catch {
    prompt("The browser refused to copy. Copy it from here:", text);
  }
}

function textOf(message) {
  const source = message.querySelector("[data-copy]")?.dataset.copy;
  return source || message.querySelector(".text, pre, .arguments")?.textContent || "";
}

// Wiring.

function focusOutline(selector) {
  showOutline(true);
  outline.querySelector(selector)?.focus();
}

const keys = {
  "/": () => filter.focus(),
  t: () => focusOutline("input"),
  o: () => focusOutline("a"),
  s: () => byId("summary") && goTo(byId("summary")),
  j: () => step(1, ".message"),
  k: () => step(-1, ".message"),
  n: () => step(1, ".user"),
  p: () => step(-1, ".user"),
  c: () => current && copy(textOf(current)),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Escape") {
    showOutline(false);
    if (event.target === filter) {
      filter.value = "";
      filterInPlace();
    }
    event.target.blur?.();
  } else if (event.key === "Enter" && event.target === timeBox) {
    event.preventDefault();
    jump();
  } else if (event.key === "Enter" && event.target === filter) {
    event.preventDefault();
    step(1, ".message");
  } else if (!event.target.matches("input, select") && Object.hasOwn(keys, event.key)) {
    event.preventDefault();
    keys[event.key]();
  }
});

addEventListener("click", (event) => {
  const button = event.target.closest("[data-copy]");
  const link = event.target.closest("a[href^='#']");
  const message = event.target.closest(".message");
  if (message) choose(message);
  if (button) copy(button.dataset.copy || textOf(message));
  if (link?.hash === location.hash) goToAddress();
});

addEventListener("hashchange", goToAddress);
filter.addEventListener("input", filterInPlace);
only.addEventListener("change", filterInPlace);
timeBox.addEventListener("input", () => timeBox.setCustomValidity(""));
byId("outline-button").addEventListener("click", () => {
  if (outline.classList.contains("open")) showOutline(false);
  else focusOutline("a");
});
byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
});
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--toolbar", `${toolbar.offsetHeight}px`);
}).observe(toolbar);

// Several messages can come from one line of the transcript; the first keeps the line's address.
for (const element of all("main [id]")) {
  if (byId(element.id) !== element) element.id += `-${messages.indexOf(element.closest(".message"))}`;
}
buildOutline();
goToAddress();
