// Names come from users, so they only ever go into textContent and value.
const $ = (selector, within = document) => within.querySelector(selector);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
const canvas = $("#picture"), pen = canvas.getContext("2d");
const rows = new Map();
let take = null, attempt = 0, shownLog = "";

async function ask(op, fields = {}) {
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}` };
  const response = await fetch("/", { method: "POST", headers, body: JSON.stringify({ op, ...fields }) });
  if (!response.ok) throw new Error("Open the whole address that `gestured monitor` printed.");
  const reply = await response.json();
  if (!reply.ok) throw new Error(reply.error.message);
  return reply;
}

function show(selector, text) {
  $(selector).textContent = text;
  $(selector).hidden = !text;
}

async function act(op, fields) {
  try {
    const reply = await ask(op, fields);
    show("#message", (reply.warnings ?? []).map((warning) => `Kept, but ${warning}.`).join(" "));
    return reply;
  } catch (error) {
    show("#message", error.message);
  }
}

function draw([width, height], image, people) {
  Object.assign(canvas, { width, height });
  if ($("#mirror").checked) pen.setTransform(-1, 0, 0, 1, width, 0);
  if (image) pen.drawImage(image, 0, 0);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", shadowColor: "#000", shadowBlur: 4 });
  for (const { operator, lines } of people) {
    pen.strokeStyle = operator ? "#3ddc97" : "#fff";
    for (const line of lines) {
      pen.lineWidth = line.length > 2 ? 4 : 2;
      pen.beginPath();
      for (const [x, y] of line) pen.lineTo(x, y);
      pen.stroke();
    }
  }
}

async function refreshPicture() {
  if (take) {
    const t = ((performance.now() - take.began) / 1000) % (take.frames.at(-1).t + 0.4);
    return draw([640, 480], null, [{ operator: true, lines: take.frames.findLast((frame) => frame.t <= t).lines }]);
  }
  const view = await ask("view", { sensor: $("#sensor").value || null, depth: $("#depth").checked });
  const image = view.jpeg && Object.assign(new Image(), { src: `data:image/jpeg;base64,${view.jpeg}` });
  await image?.decode();
  draw(view.size, image, view.people);
  const scores = new Map(Object.entries(view.scores));
  for (const [name, row] of rows) {
    // The mark, at two thirds, is a score of 1.
    const score = scores.get(name) ?? Infinity, filled = 100 / (1 + score ** 3 / 2);
    $(".meter b", row).style.width = `${filled}%`;
    $(".meter", row).classList.toggle("match", score < 1);
    $(".meter", row).ariaValueNow = Math.round(filled);
  }
}

function gestureRow(name) {
  const row = fromTemplate("#gesture");
  $(".name", row).value = name;
  $(".name", row).onchange = async ({ target }) => (await act("rename", { name, to: target.value })) || (target.value = name);
  $(".sensitivity", row).onchange = ({ target }) => act("set", { name, sensitivity: target.valueAsNumber });
  $(".enabled", row).onchange = ({ target }) => act("set", { name, enabled: target.checked });
  $(".remove", row).onclick = () => confirm(`Remove "${name}" for good?`) && act("remove", { name });
  return $("#gestures").appendChild(row);
}

function showGestures(gestures) {
  const names = new Set(gestures.map((gesture) => gesture.name));
  for (const [name, row] of rows) if (!names.has(name)) row.remove(), rows.delete(name);
  for (const { name, kind, examples, sensitivity, enabled } of gestures) {
    if (!rows.has(name)) rows.set(name, gestureRow(name));
    const row = rows.get(name);
    $(".about", row).textContent = examples > 1 ? `${kind}, ${examples} examples` : kind;
    $("output", row).textContent = sensitivity.toFixed(2);
    if (document.activeElement !== $(".sensitivity", row)) $(".sensitivity", row).value = sensitivity;
    $(".enabled", row).checked = enabled;
  }
  $("#none").hidden = gestures.length > 0;
}

function showLog(log) {
  if (shownLog === (shownLog = JSON.stringify(log[0]))) return;
  const offered = new Set();
  $("#log").replaceChildren(...log.map((event) => {
    const row = fromTemplate("#event"), button = $("button", row);
    $("time", row).textContent = new Date(event.time * 1000).toLocaleTimeString([], { hour12: false });
    $("b", row).textContent = event.gesture;
    $("span", row).textContent = `${event.phase} · ${event.reason ?? event.confidence.toFixed(2)}`;
    // Only a gesture's last event can be taken back.
    button.hidden = event.phase === "end" || offered.has(event.gesture);
    if (!button.hidden) offered.add(event.gesture);
    button.onclick = async () => (await act("reject", { name: event.gesture })) && button.replaceWith("rejected");
    return row;
  }));
}

async function refreshRest() {
  const [status, { gestures }] = await Promise.all([ask("status"), ask("list")]);
  Object.assign($("#state"), { textContent: status.state, className: status.state });
  const sensors = Object.entries(status.sensors);
  $("#health").textContent = sensors
    .map(([name, s]) => `${name}: ${s.error ?? `${s.fps} fps, ${Math.round(s.latency_ms.median)} ms latency, ${s.dropped} dropped`}`)
    .join(" | ");
  show("#problems", status.problems.join("\n"));
  if ($("#sensor").length !== sensors.length) $("#sensor").replaceChildren(...sensors.map(([name]) => new Option(name, name)));
  $("#sensor").hidden = sensors.length < 2;
  showGestures(gestures);
  showLog(status.log);
}

function offer(prompt, ...buttons) {
  show("#prompt", prompt);
  for (const id of ["record", "keep", "redo", "cancel"]) $(`#${id}`).hidden = !buttons.includes(id);
}

function stopTeaching() {
  attempt += 1;
  take = null;
  offer("", "record");
}

async function teach() {
  stopTeaching();
  const mine = attempt;
  for (const count of [3, 2, 1]) {
    offer(`Arms at rest: ${count}`, "cancel");
    await sleep(1000);
    if (mine !== attempt) return;
  }
  offer("Make it once and keep still, or hold a pose", "cancel");
  const reply = await act("capture");
  if (mine !== attempt || !reply) return stopTeaching();
  take = { frames: reply.frames, began: performance.now() };
  offer(`A ${reply.kind} of ${reply.frames.at(-1).t.toFixed(1)} s`, "keep", "redo", "cancel");
}

$("#teach").onsubmit = (event) => (event.preventDefault(), $("#record").hidden || teach());
$("#redo").onclick = teach;
$("#cancel").onclick = () => (stopTeaching(), ask("cancel"));
$("#keep").onclick = async () => {
  if (await act("keep", { name: $("#name").value })) stopTeaching(), ($("#name").value = "");
};

async function repeat(refresh, ms, onError) {
  for (;;) {
    const due = sleep(ms);
    if (!document.hidden) await refresh().catch((error) => (onError(error), sleep(500)));
    await due;
  }
}

repeat(refreshPicture, 66, () => draw([canvas.width, canvas.height], null, []));
repeat(refreshRest, 300, (error) => {
  Object.assign($("#state"), { textContent: "no connection", className: "" });
  $("#health").textContent = error.message;
});
