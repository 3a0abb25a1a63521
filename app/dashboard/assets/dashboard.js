"use strict";

// A link to a finding or a section opens whatever is folded around it.
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target?.scrollIntoView();
}
addEventListener("hashchange", reveal);
reveal();

// The server never sees the fragment of a shared link, so the sign-in form carries it.
{
  const back = document.querySelector('form[action="/sign-in"] [name="back"]');
  if (back && !back.value.includes("#")) back.value += location.hash;
}

// A page with unfinished work fetches itself again. A reload would lose the reader's place.
{
  const main = document.querySelector("main");
  const focusable = "a, button, summary, [tabindex]";
  // What the server sent for each part, less the key that is new in every page.
  const sent = new WeakMap();
  const signature = (part) => part.dataset.keep ?? part.outerHTML.replace(/name="once" value="\w+"/g, "");
  for (const part of main.children) sent.set(part, signature(part));

  const update = (fresh) => {
    const folds = [...main.querySelectorAll("details[id]")].map((fold) => [fold.id, fold.open]);
    const active = document.activeElement;
    const focused = [...main.querySelectorAll(focusable)].indexOf(active);
    const stale = new Set(main.children);
    const parts = [...fresh.children].map((part) => {
      const wanted = signature(part);
      const same = [...stale].find((old) => sent.get(old) === wanted);
      stale.delete(same);
      sent.set(part, wanted);
      return same ?? part;
    });
    for (const part of stale) part.remove();
    parts.forEach((part, at) => main.children[at] === part || main.insertBefore(part, main.children[at] ?? null));
    for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
    if (!active.isConnected) {
      // Never onto a control with another meaning, which the next key would press.
      const heir = main.querySelectorAll(focusable)[focused];
      if (heir?.textContent === active.textContent) heir.focus({ preventScroll: true });
    }
  };

  const refresh = async () => {
    const busy = () => !getSelection().isCollapsed || document.activeElement.matches("input, select, textarea");
    if (document.hidden || busy()) return;
    const response = await fetch(location.href).catch(() => null);
    if (response?.status === 401) return location.reload();
    document.getElementById("offline").hidden = Boolean(response?.ok);
    if (!response?.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (busy()) return;
    const fresh = page.querySelector("main");
    document.title = page.title;
    main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
    update(fresh);
  };

  // A read may end inside a character, so each log keeps its decoder.
  const decoders = new WeakMap();
  const escape = (character) => `\\u${character.codePointAt(0).toString(16).padStart(4, "0")}`;
  const followLog = async () => {
    const log = main.querySelector("#log[data-offset]");
    if (!log || document.hidden) return;
    const response = await fetch(`${log.dataset.source}?offset=${log.dataset.offset}`).catch(() => null);
    const bytes = response?.ok ? await response.arrayBuffer() : null;
    if (!bytes?.byteLength) return;
    log.dataset.offset = Number(log.dataset.offset) + bytes.byteLength;
    if (!decoders.has(log)) decoders.set(log, new TextDecoder());
    const text = decoders.get(log).decode(bytes, { stream: true }).replaceAll("\r\n", "\n");
    log.querySelector("pre").append(text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, escape));
  };

  const whileLive = (step, milliseconds) => {
    if (main.hasAttribute("data-live")) setTimeout(() => step().finally(() => whileLive(step, milliseconds)), milliseconds);
  };
  whileLive(refresh, 2000);
  whileLive(followLog, 1000);
}

// Forms work without this. It adds an upload's progress, and ignores a second click.
{
  const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

  const upload = (form, sending) => {
    const alert = form.querySelector(".alert");
    alert.hidden = true;
    for (const old of form.querySelectorAll(".field .error, .notice")) old.remove();
    for (const control of form.elements) control.ariaInvalid = null;
    // The page stays, since a new one would lose the chosen files. The reason goes where the server puts it.
    const refuse = (reason, control) => {
      sending.hidden = true;
      form.ariaBusy = null;
      if (!control) return Object.assign(alert, { textContent: reason, hidden: false }).scrollIntoView({ block: "nearest" });
      control.after(Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: reason }));
      Object.assign(control, { ariaInvalid: "true" }).focus();
    };
    const size = [...form.elements.files.files].reduce((sum, file) => sum + file.size, 0);
    const limit = Number(sending.dataset.maxBytes);
    if (size > limit) return refuse(`These files are ${megabytes(size)}, and an upload may be up to ${megabytes(limit)}.`, form.elements.files);

    const [bar, words] = sending.children;
    const request = new XMLHttpRequest(); // fetch() reports no progress of an upload.
    request.upload.onprogress = ({ loaded, total }) => {
      bar.value = loaded / total;
      words.value = loaded < total ? `${megabytes(loaded)} of ${megabytes(total)}` : "Reading the packages…";
    };
    request.addEventListener("error", () => refuse("The connection broke. Send it again: it will not be stored twice."));
    request.onload = () => {
      if (request.status === 200) return location.assign(request.responseURL);
      const page = new DOMParser().parseFromString(request.responseText, "text/html");
      const reason = page.querySelector(".alert, .dialog p")?.textContent ?? `The server answered ${request.status}.`;
      refuse(reason, form.elements[page.querySelector(".field [aria-invalid]")?.name]);
      if (request.status === 401) {
        const link = { href: "/sign-in", target: "_blank", textContent: "Sign in, in a new tab" };
        alert.append(" ", Object.assign(document.createElement("a"), link));
      }
    };
    sending.hidden = false;
    request.open("POST", form.action);
    request.send(new FormData(form));
  };

  addEventListener("submit", (event) => {
    const form = event.target;
    if (form.method !== "post" || event.defaultPrevented) return;
    if (form.ariaBusy) return event.preventDefault();
    form.ariaBusy = "true";
    const sending = form.querySelector(".sending");
    if (sending) {
      event.preventDefault();
      upload(form, sending);
    } else {
      setTimeout(() => (form.ariaBusy = null), 5000); // The reader may have stopped the page from loading.
    }
  });

  addEventListener("click", async ({ target }) => {
    const source = document.getElementById(target.dataset.copies);
    if (!source) return;
    getSelection().selectAllChildren(source);
    // The clipboard exists only over HTTPS and on localhost.
    if (navigator.clipboard) await navigator.clipboard.writeText(source.textContent);
    else document.execCommand("copy");
    target.textContent = "Copied";
  });
}
