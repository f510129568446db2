// What is happening now: the banner, which is always live, and the charts while there is a plasma.
"use strict";

const POLL_MS = 200;
const SILENCE_MS = 2000; // the longest that any answer is believed
const PICTURE_BEHIND_MS = 1500;
const SAMPLES_KEPT = 12000;
const POINTS_DRAWN = 800;
const CLOCK_WINDOW_MS = 120000;
const RESTARTED_SHOT_SAMPLES = 10;

const live = {state: null, askedAt: -Infinity, answered: false};
const blankRun = run => ({run, samples: [], next: 0, picture: null, serial: 0});
let held = blankRun(null);

async function ask(path, patience_ms = 30000) {
	const reply = await fetch(path, {signal: AbortSignal.timeout(patience_ms)});
	return reply.json();
}

function duration(ms) {
	const s = Math.round(ms / 1000);
	return s < 120 ? `${s} s` : s < 7200 ? `${Math.round(s / 60)} min` : `${Math.round(s / 3600)} h`;
}

function clockTime(unix_ms) {
	return new Date(unix_ms).toLocaleTimeString("en-GB");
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

const liveVerdict = () => absence() ? null : live.state.verdict;

// As last heard: a daemon that falls silent in a shot leaves that shot on the screen.
const hasPlasma = () => Boolean(live.state?.current) && live.state.verdict.reason !== "no_plasma";

function showHealth(status) {
	const faults = Object.entries(status?.fault_details ?? {})
		.map(([name, cause]) => `${name.replaceAll("_", " ")}: ${cause}`);
	byId("faults").className = faults.length ? "failing" : "";
	setText("faults", faults.length ? `FAULT \u2013 ${faults.join("; ")}`
		: status ? `${status.release}, up ${duration(1000 * status.uptime_s)}` : "");
	if (status) {
		const {counters, latency_ms} = status;
		setText("counters", ["received", "skipped", "late", "bad_input"]
			.map(name => `${counters[name]} ${name.replace("_", " ")}`).join(" \u00b7 "));
		setText("latency-note", latency_ms.p50 === null ? "" :
			`median ${fixed(latency_ms.p50, 1)}, 99% ${fixed(latency_ms.p99, 1)}, ` +
			`worst ${fixed(latency_ms.max, 1)} ms`);
	}
}

function showNow() {
	showBanner(liveVerdict(), absence());
	document.body.classList.toggle("no-data", !liveVerdict());
	setText("clock", clockTime(Date.now()));
	showHealth(live.answered ? live.state.status : null);
	if (!document.body.classList.contains("reviewing")) {
		showFigures(liveVerdict());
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

// Fetches what is new, and tells whether there was any.
async function pollSamples() {
	const {state} = live;
	if (!live.answered || !state.status.run) {
		return false;
	}
	const restarted = held.run !== state.status.run;
	held = restarted ? blankRun(state.status.run) : held;
	const grown = held.next < state.samples, redrawn = held.serial !== state.picture;
	if (grown) {
		const {rows, next} = await ask(`samples/${held.next}`);
		held.samples = held.samples.concat(rows).slice(-SAMPLES_KEPT);
		held.next = next;
	}
	if (redrawn) {
		held.picture = await ask("picture");
		held.serial = state.picture;
	}
	return restarted || grown || redrawn;
}

// The newest samples over which one shot's time rises, or null if they do not tell a story in the
// shot's time, as when the same files are sent again and again.
function risingRun(samples) {
	const run = [];
	for (let i = samples.length - 1; i >= 0; i--) {
		const sample = samples[i], later = run.at(-1);
		if (sample.reason === "stale" || (sample.time_s === null && later)) {
			continue;
		}
		if (sample.time_s === null || (later && (sample.shot !== later.shot || sample.replayed !== later.replayed))) {
			break;
		}
		if (later && sample.time_s >= later.time_s) {
			return run.length >= RESTARTED_SHOT_SAMPLES ? run.reverse() : null;
		}
		run.push(sample);
	}
	return run.length ? run.reverse() : null;
}

// The worst of each few, by the rule for a shot from the log. Redrawing all would hold up the banner.
function thinned(points) {
	const stride = 2 ** Math.ceil(Math.log2(Math.max(points.length / POINTS_DRAWN, 1))), kept = [];
	const rank = ({alarm, verdict}) =>
		3 * ["ok", "warning", "alarm"].indexOf(alarm) + ["stable", "unknown", "unstable"].indexOf(verdict);
	points.forEach((point, i) => {
		const worst = kept[Math.floor(i / stride)];
		const latency_ms = Math.max(point.latency_ms, worst?.latency_ms ?? 0);
		const worse = !worst || (rank(point) - rank(worst) || worst.margin - point.margin) > 0;
		kept[Math.floor(i / stride)] = {...(worse ? point : worst), latency_ms};
	});
	return kept;
}

function liveTrace(samples) {
	const run = risingRun(samples);
	if (run) {
		return {
			points: thinned(run).map(sample => ({...sample, x: sample.time_s})), timed: true,
			xLabel: "time in the shot (s)", note: run[0].shot ? `shot ${run[0].shot}` : "",
		};
	}
	const end_ms = samples.findLast(sample => sample.reason !== "stale")?.unix_ms;
	const points = thinned(samples.filter(({unix_ms}) => unix_ms <= end_ms && unix_ms > end_ms - CLOCK_WINDOW_MS))
		.map(sample => ({...sample, x: (sample.unix_ms - end_ms) / 1000}))
		.sort((a, b) => a.x - b.x);
	return {
		points, xLabel: "seconds before the last verdict",
		note: points.length ? `up to ${clockTime(end_ms)}` : "",
		window: [Math.min(points[0]?.x, -5), 0],
	};
}

const warningMargin = () => Number(live.state?.status.settings["warning-margin"]);

function markBehind(behind) {
	for (const panel of ["section-panel", "harmonics-panel"]) {
		byId(panel).classList.toggle("behind", behind);
	}
}

function showLive(address) {
	const {state} = live, trace = liveTrace(held.samples), {overlay, note} = overlayFor(address, trace);
	showStory(null);
	showFigures(liveVerdict());
	setText("timeline-title", "Live");
	setText("timeline-note", [trace.note, note].filter(Boolean).join("; "));
	drawTimeline({
		...trace, overlay, warningMargin: warningMargin(),
		onChoose: ({shot, time_s, replayed}) => shot && trace.timed &&
			go({...address, shot, t: time_s, replayed: replayed ? 1 : null}),
	});
	drawLatency(byId("latency"), trace, state?.status.deadline_ms);
	drawMode(held.picture?.shape, held.picture && describeLabel(held.picture));

	// A verdict without a mode, or a solver with no time to spare, leaves an old picture.
	markBehind(!state?.verdict?.modes.length || state.picture_age_ms > state.verdict_age_ms + PICTURE_BEHIND_MS);
}
