import { on } from "./app.js";

const ticks = () => [...document.querySelectorAll(".selectable .tick input")];

on("change", "[data-tick-all]", (all) => ticks().forEach((tick) => (tick.checked = all.checked)));
on("change", ".tick input", () => {
  const all = document.querySelector("[data-tick-all]");
  const ticked = ticks().filter((tick) => tick.checked).length;
  all.checked = ticked === ticks().length;
  all.indeterminate = ticked > 0 && !all.checked;
});

function startTyping(container) {
  const field = container.querySelector("textarea, input:not([type=hidden]), select");
  field.focus();
  if (field.matches("textarea")) field.setSelectionRange(field.value.length, field.value.length);
}

// app.js has opened the drawer by now, since its listener came first.
on("click", "[data-toggle][aria-expanded=true]", (button) => {
  const drawer = document.getElementById(button.getAttribute("aria-controls"));
  if (drawer.matches("form.drawer")) startTyping(drawer);
});
on("htmx:load", ".editing, #add", startTyping);

// A memory is one line, so Enter saves it; but not while it confirms an input method's candidate.
on("keydown", "[data-statement]", (form, event) => {
  if (event.isComposing || event.keyCode === 229) return;
  if (event.key === "Escape") form.querySelector("[data-cancel]")?.click();
  if (event.key === "Enter" && event.target.matches("textarea")) {
    event.preventDefault();
    form.requestSubmit();
  }
});
