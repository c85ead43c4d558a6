// One tooltip, for every element with `data-tip`.

export function showTips() {
  const tip = document.getElementById("tip");

  function show(element) {
    const owner = element?.closest?.("[data-tip]");
    tip.hidden = !owner;
    if (!owner) return;
    tip.textContent = owner.dataset.tip;
    tip.style.left = "0";
    const box = owner.getBoundingClientRect();
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    const above = box.top - tip.offsetHeight - 6;
    tip.style.left = `${scrollX + Math.max(8, Math.min(box.left + (box.width - tip.offsetWidth) / 2, room))}px`;
    tip.style.top = `${scrollY + (above > 8 ? above : box.bottom + 6)}px`;
  }

  for (const name of ["pointerover", "focusin"]) addEventListener(name, (event) => show(event.target));
  for (const name of ["focusout", "hashchange", "resize"]) addEventListener(name, () => show(null));
  addEventListener("keydown", (event) => event.key === "Escape" && show(null));
}
