// Runs on a help site: a button that opens the assistant in a frame, which keeps the two pages apart.
//
//   <script src="https://ask.example.com/widget.js" data-label="Ask a question" async></script>

(() => {
  const { src, dataset } = document.currentScript;
  const label = dataset.label ?? "Ask a question";
  const address = new URL("widget", src);

  // Styles are set one by one, since the site's own policy may forbid a style sheet.
  function make(tag, properties, style) {
    const element = Object.assign(document.createElement(tag), properties);
    Object.assign(element.style, { all: "initial", position: "fixed", right: "16px", zIndex: 2147483000, boxShadow: "0 8px 30px #0004" }, style);
    return element;
  }
  const button = make("button", { type: "button", textContent: label, ariaExpanded: "false" }, {
    bottom: "16px", padding: "12px 20px", borderRadius: "24px", background: "#2557c7", color: "#fff",
    font: "600 15px/20px system-ui, sans-serif", cursor: "pointer", outline: "revert",
  });
  const frame = make("iframe", { title: label, allow: "clipboard-write" }, {
    display: "none", bottom: "72px", width: "min(400px, 100vw - 32px)", height: "min(620px, 100dvh - 88px)", borderRadius: "16px",
  });

  function show(isOpen) {
    if (isOpen && !frame.src) frame.src = address; // a visitor who never opens it never calls the server again
    frame.style.display = isOpen ? "block" : "none";
    button.ariaExpanded = String(isOpen);
    button.textContent = isOpen ? "Close" : label;
    (isOpen ? frame : button).focus();
  }
  button.onclick = () => show(button.ariaExpanded === "false");
  addEventListener("message", ({ source, data }) => source === frame.contentWindow && data === "close" && show(false));

  const add = () => document.body.append(button, frame);
  if (document.body) add();
  else addEventListener("DOMContentLoaded", add);
})();
