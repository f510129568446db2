// Polls the daemon. The banner has a loop of its own, so that no chart can hold it up.
"use strict";

const POLL_MS = 200;
const SHOTS_POLL_MS = 2000;
const SILENCE_MS = 2000; // the longest that any answer is believed
const EARLIER_SHOT_MS = 60000; // then back to live, as nobody may be at a wall display
const PICTURE_BEHIND_MS = 1500;
const SAMPLES_KEPT = 12000;

const live = {state: null, askedAt: -Infinity, answered: false, earlier: null};
const blankRun = run => ({run, samples: [], next: 0, picture: null, serial: 0, serialAt: 0});
let held = blankRun(null);

async function ask(path, patience_ms = 10000) {
	const reply = await fetch(path, {signal: AbortSignal.timeout(patience_ms)});
	return reply.json();
}

async function repeat(interval_ms, work) {
	for (;;) {
		await work().catch(error => console.warn(error));
		await new Promise(resolve => setTimeout(resolve, interval_ms));
	}
}

function duration(ms) {
	const s = Math.round(ms / 1000);
	return s < 120 ? `${s} s` : s < 7200 ? `${Math.round(s / 60)} min` : `${Math.round(s / 3600)} h`;
}

// Why there is no verdict to show, or null when there is one.
function absence() {
	const {state} = live;
	const silent_ms = performance.now() - live.askedAt;
	const valid_ms = state?.current ? state.verdict.valid_for_ms - state.verdict_age_ms : Infinity;
	if (!live.answered || silent_ms > Math.min(SILENCE_MS, Math.max(valid_ms, 4 * POLL_MS))) {
		return "The daemon does not answer" + (state ? `; last heard ${duration(silent_ms)} ago` : "");
	}
	if (state.current) {
		return null;
	}
	if (state.status_age_ms > SILENCE_MS) {
		return "The daemon has stopped working";
	}
	const last = held.samples.findLast(sample => sample.reason !== "stale");
	return !state.verdict ? "No snapshot has arrived yet" : "The snapshots have stopped" +
		(last ? `; the last was at ${clockTime(last.unix_ms)}` : "");
}

function liveFigures(verdict) {
	const plasma = verdict?.equilibrium ?? {};
	const error = leastStable(verdict?.modes ?? [])?.margin_error;
	return [
		["least margin", leastMargin(verdict?.margin, verdict?.verdict === "unstable") +
			(error >= 0.005 ? ` \u00b1${fixed(error, 2)}` : "")],
		["trend", signed(verdict?.margin_rate_per_s, 2, " /s")],
		["limit reached in", fixed(verdict?.time_to_zero_s, 2, " s")],
		["normalised beta", fixed(plasma.beta_n, 2) +
			(verdict?.beta_n_limit ? ` of ${fixed(verdict.beta_n_limit, 2)}` : "")],
		["current", fixed((plasma.ip_a ?? NaN) / 1e6, 2, " MA")],
		["q min", fixed(plasma.q_min, 2)],
		["q95", fixed(plasma.q95, 2)],
	];
}

function showNow() {
	const why = absence(), verdict = why ? null : live.state.verdict;
	const word = verdict ? verdict.verdict.toUpperCase() : "NO DATA";
	showBanner(verdict?.verdict ?? "none", word, why ?? describeVerdict(verdict));
	document.body.classList.toggle("no-data", !verdict);
	const alarm = verdict?.alarm ?? "";
	byId("alarm").className = alarm;
	byId("alarm").textContent = {warning: "\u25b2 WARNING", alarm: "\u203c ALARM"}[alarm] ?? "";
	byId("shot").textContent = verdict?.shot ? `shot ${verdict.shot}` : verdict?.source ?? "";
	byId("time").textContent = Number.isFinite(verdict?.time_s) ? fixed(verdict.time_s, 3, " s") : "";
	showFigures(byId("figures"), liveFigures(verdict));
	byId("clock").textContent = clockTime(Date.now());
	showHealth(live.answered ? live.state.status : null);
}

function showHealth(status) {
	const faults = Object.entries(status?.fault_details ?? {})
		.map(([name, cause]) => `${name.replaceAll("_", " ")}: ${cause}`);
	byId("faults").className = faults.length ? "failing" : "";
	byId("faults").textContent = faults.length ? `FAULT \u2013 ${faults.join("; ")}`
		: status ? `margind ${status.release}, up ${duration(1000 * status.uptime_s)}` : "";
	if (status) {
		const {counters, latency_ms} = status;
		byId("counters").textContent = ["received", "skipped", "late", "bad_input"]
			.map(name => `${counters[name]} ${name.replace("_", " ")}`).join(" \u00b7 ");
		byId("latency-note").textContent = latency_ms.p50 === null ? "" :
			`median ${fixed(latency_ms.p50, 1)}, 99% ${fixed(latency_ms.p99, 1)}, ` +
			`worst ${fixed(latency_ms.max, 1)} ms`;
	}
}

async function pollState() {
	const askedAt = performance.now();
	try {
		Object.assign(live, {state: await ask("state", SILENCE_MS), askedAt, answered: true});
	} catch {
		live.answered = false;
	}
	showNow();
}

function showTraces() {
	const {status} = live.state, trace = traceOf(live.earlier?.samples ?? held.samples);
	byId("margins-note").textContent = live.earlier ? `earlier shot ${live.earlier.shot}` : trace.note;
	byId("back").hidden = !live.earlier;
	for (const panel of ["margins-panel", "latency-panel"]) {
		byId(panel).classList.toggle("earlier", Boolean(live.earlier));
	}
	drawMargins(byId("margins"), trace, {warning: Number(status.settings["warning-margin"])});
	drawLatency(byId("latency"), trace, status.deadline_ms);
}

function showPicture() {
	drawMode(held.picture?.shape, held.picture && describeLabel(held.picture));
}

async function pollCharts() {
	const {state} = live;
	if (!live.answered || !state.status.run) {
		return;
	}
	const restarted = held.run !== state.status.run;
	held = restarted ? blankRun(state.status.run) : held;
	const grown = held.next < state.samples;
	if (grown) {
		const {rows, next} = await ask(`samples/${held.next}`);
		held.samples = held.samples.concat(rows.map(readSample)).slice(-SAMPLES_KEPT);
		held.next = next;
	}
	if (restarted || (grown && !live.earlier)) {
		showTraces();
	}
	if (restarted || held.serial !== state.picture) {
		held.picture = await ask("picture");
		held.serial = state.picture;
		showPicture();
	}
	// A verdict without a mode, or a solver with no time to spare, leaves an old picture.
	for (const panel of ["section-panel", "harmonics-panel"]) {
		byId(panel).classList.toggle("behind",
			state.picture_age_ms > state.verdict_age_ms + PICTURE_BEHIND_MS ||
			!state.verdict?.modes.length);
	}
}

async function chooseShot(shot) {
	clearTimeout(live.earlier?.timer);
	live.earlier = shot && {
		shot, samples: (await ask(`shots/${shot}`)).rows.map(readSample),
		timer: setTimeout(() => chooseShot(null), EARLIER_SHOT_MS),
	};
	showTraces();
}

function shotRow(shot) {
	const worst = ["unstable", "unknown", "stable"].find(outcome => shot[outcome]) ?? "unknown";
	const share = shot[worst] / (shot.stable + shot.unstable + shot.unknown);
	const outcome = badge(worst);
	outcome.append(share < 1 ? ` ${Math.min(Math.ceil(100 * share), 99)}%` : "");
	const began = new Date(shot.first_unix_ns / 1e6);
	const today = began.toDateString() === new Date().toDateString();
	const alarm = shot.first_alarm_unix_ns && shot.first_alarm_time_s === null ? "yes"
		: fixed(shot.first_alarm_time_s, 2, " s");
	const row = tableRow([shot.shot ?? "none", outcome,
		leastMargin(shot.least_margin, shot.unstable), alarm,
		today ? clockTime(began) : began.toLocaleDateString("sv")],
	shot.shot && (() => chooseShot(shot.shot)));
	row.title = `${shot.stable} stable, ${shot.unstable} unstable, ${shot.unknown} unknown`;
	return row;
}

async function pollShots() {
	const {rows, error} = await ask("shots");
	byId("shots-note").textContent = error ?? (rows.length ? "choose one to see its margins" : "none yet");
	const listed = JSON.stringify(rows);
	if (listed !== live.listed) {
		live.listed = listed;
		byId("shots").replaceChildren(...rows.reverse().map(shotRow));
	}
}

byId("back").onclick = () => chooseShot(null);
addEventListener("resize", () => {
	if (live.state) {
		showTraces();
		showPicture();
	}
});
document.addEventListener("visibilitychange", showNow);
setInterval(showNow, POLL_MS);
repeat(POLL_MS, pollState);
repeat(POLL_MS, pollCharts);
repeat(SHOTS_POLL_MS, pollShots);
