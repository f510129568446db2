// Turns the daemon's samples into what the margin and latency charts show.
"use strict";

const CLOCK_WINDOW_MS = 120000;
const RESTARTED_SHOT_SAMPLES = 10;

function readSample([unix_ms, shot, time_s, verdict, reason, latency_ms, margins]) {
	return {unix_ms, shot, time_s, verdict, reason, latency_ms, margins};
}

// The newest samples over which one shot's time rises, or null if they do not tell a story in the
// shot's time, as when the same files are sent again and again.
function risingRun(samples) {
	const run = [];
	for (let i = samples.length - 1; i >= 0; i--) {
		const sample = samples[i], later = run.at(-1);
		if (sample.time_s === null && (later || sample.reason === "stale")) {
			continue;
		}
		if (sample.time_s === null || (later && sample.shot !== later.shot)) {
			break;
		}
		if (sample.reason === "stale") {
			continue;
		}
		if (later && sample.time_s >= later.time_s) {
			return run.length >= RESTARTED_SHOT_SAMPLES ? run.reverse() : null;
		}
		run.push(sample);
	}
	return run.length > 1 ? run.reverse() : null;
}

function traceOf(samples) {
	const run = risingRun(samples);
	if (run) {
		return {
			points: run.map(sample => ({...sample, x: sample.time_s})),
			xLabel: "time in the shot (s)", note: run[0].shot ? `shot ${run[0].shot}` : "",
		};
	}
	const end_ms = samples.findLast(sample => sample.reason !== "stale")?.unix_ms;
	const points = samples
		.filter(({unix_ms}) => unix_ms <= end_ms && unix_ms > end_ms - CLOCK_WINDOW_MS)
		.map(sample => ({...sample, x: (sample.unix_ms - end_ms) / 1000}))
		.sort((a, b) => a.x - b.x);
	return {
		points, xLabel: "seconds before the last verdict",
		note: points.length ? `up to ${clockTime(end_ms)}` : "",
		window: [Math.min(points[0]?.x, -5), 0],
	};
}

function clockTime(unix_ms) {
	return new Date(unix_ms).toLocaleTimeString("en-GB");
}
