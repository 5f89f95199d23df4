// A frame that holds the explorer, and passes its requests on to the kernel.

function render({ model, el }) {
  const frame = Object.assign(document.createElement("iframe"), {
    name: "conceptatlas",
    title: "The explorer",
    allow: "clipboard-write",
  });
  frame.style.cssText = `width: 100%; height: ${model.get("height")}px; border: 1px solid #8884`;

  function fromKernel({ file }, [content]) {
    if (file !== "index.html") frame.contentWindow?.postMessage({ file, content }, "*");
    else if (!frame.src) {
      frame.src = URL.createObjectURL(new Blob([content], { type: "text/html" }));
      el.append(frame);
    }
  }

  function fromPage({ source, data }) {
    if (source !== frame.contentWindow) return;
    if (data.file) return model.send({ file: data.file });
    model.set("model", data.selection.model);
    model.set("token_ids", data.selection.token_ids);
    model.save_changes();
  }

  model.on("msg:custom", fromKernel);
  addEventListener("message", fromPage);
  model.send({ file: "index.html" });
  return () => {
    model.off("msg:custom", fromKernel);
    removeEventListener("message", fromPage);
    URL.revokeObjectURL(frame.src);
  };
}

export default { render };
