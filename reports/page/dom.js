// The scripts in this folder are joined in name order into one module.

// el is the only way in which the scripts make content: strings become text nodes.
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function button(label, action) {
  const element = el("button", "", label);
  element.type = "button";
  element.addEventListener("click", () => action(element));
  return element;
}

// clock spells seconds as mm:ss.s, as explanations do.
function clock(seconds, digits = 1) {
  const rounded = Number(seconds.toFixed(digits));
  const minutes = String(Math.floor(rounded / 60)).padStart(2, "0");
  return `${minutes}:${(rounded % 60).toFixed(digits).padStart(digits ? 3 + digits : 2, "0")}`;
}
