// Chooses what to show from the address, and keeps it up to date.
"use strict";

const SHOTS_POLL_MS = 2000;
const SHOTS_POLL_IN_SHOT_MS = 10000;
const ADDRESS_KEYS = ["shot", "t", "row", "compare", "from", "to", "replayed"];

let shots = []; // newest first
let shotsAskedAt = -Infinity, shotsAskedInShot = true;

function queryOf(values) {
	return ADDRESS_KEYS.filter(key => (values[key] ?? "") !== "")
		.map(key => `${key}=${encodeURIComponent(values[key])}`).join("&");
}

// Each value is a number. Anything else in an address is passed over.
function readAddress() {
	const given = new URLSearchParams(location.hash.slice(1));
	const form = key => ["t", "from", "to"].includes(key) ? /^-?\d*\.?\d+(e[-+]?\d{1,2})?$/ : /^[1-9]\d{0,17}$/;
	return Object.fromEntries(ADDRESS_KEYS.filter(key => form(key).test(given.get(key)))
		.map(key => [key, given.get(key)]));
}

function go(address, {replace = false} = {}) {
	const hash = `#${queryOf(address)}`;
	if (replace) {
		location.replace(hash);
	} else {
		location.assign(hash);
	}
}

// Between shots, the last one that had a plasma, if it has a number. A stray bad message has none.
function lastShot() {
	const last = shots.find(shot => shot.stable || shot.unstable || (shot.shot && shot.first_warning_unix_ns));
	return hasPlasma() || shotsAskedInShot ? null : last?.shot;
}

function shotRow(shot) {
	const worst = ["unstable", "stable", "unknown"].find(outcome => shot[outcome]) ?? "unknown";
	const share = shot[worst] / (shot.stable + shot.unstable + shot.unknown);
	const outcome = badge(worst);
	outcome.append(share < 1 ? ` ${Math.min(Math.ceil(100 * share), 99)}%` : "");
	const began = new Date(shot.first_unix_ns / 1e6);
	const today = began.toDateString() === new Date().toDateString();
	const alarm = shot.pending ? "\u2026" : shot.first_alarm_unix_ns && shot.first_alarm_time_s === null ? "yes"
		: fixed(shot.first_alarm_time_s, 2, " s");
	const row = tableRow([`${shot.shot ?? "none"}${shot.replayed ? " replayed" : ""}`, outcome,
		leastMargin(shot.least_margin, shot.unstable), alarm,
		today ? clockTime(began) : began.toLocaleDateString("sv")],
	shot.shot && (() => go({shot: shot.shot, compare: readAddress().compare})));
	row.title = `${shot.stable} stable, ${shot.unstable} unstable, ${shot.unknown} unknown`;
	return row;
}

function showShots(shown) {
	setChildren("list", shots, () => shots.map(shotRow));
	const numbers = shots.map(({shot}) => shot).filter(Boolean);
	setChildren("shot-numbers", numbers, () => numbers.map(number => element("option", number)));
	[...byId("list").rows].forEach((row, i) => row.classList.toggle("chosen", String(shots[i].shot) === shown));
}

function show() {
	const address = readAddress(), last = address.shot ? null : lastShot();
	const shot = address.shot ?? (last ? String(last) : undefined);
	document.body.classList.toggle("reviewing", Boolean(shot));
	document.title = address.shot ? `Shot ${shot} \u2013 margind` : "margind";
	byId("go-live").ariaCurrent = address.shot ? null : "page";
	showShots(shot);
	if (shot) {
		showShot({...address, shot}, `${last ? "Last shot," : "Shot"} ${shot}`);
	} else {
		showLive(address);
	}
}

function followAddress() {
	const {shot = "", compare = ""} = readAddress();
	byId("shot-box").value = shot;
	byId("compare-box").value = compare;
	show();
}

async function pollShots() {
	const inShot = hasPlasma(), waited_ms = performance.now() - shotsAskedAt;
	const unfinished = !inShot && shots.some(shot => shot.pending);
	const due = waited_ms > (inShot ? SHOTS_POLL_IN_SHOT_MS : SHOTS_POLL_MS);
	if (!live.answered || !(due || unfinished || inShot !== shotsAskedInShot)) {
		return;
	}
	shotsAskedAt = performance.now();
	const {rows = [], error} = await ask("shots");
	const changed = JSON.stringify(rows) !== JSON.stringify(shots) || inShot !== shotsAskedInShot;
	[shots, shotsAskedInShot] = [rows, inShot];
	setText("list-note", error ?? (rows.length ? "" : "none yet"));
	if (changed) {
		show();
	}
}

async function pollCharts() {
	const grown = await pollSamples();
	const reviewing = document.body.classList.contains("reviewing");
	if (!readAddress().shot && (reviewing ? hasPlasma() : grown)) {
		show();
	}
}

async function repeat(work) {
	for (;;) {
		await work().catch(error => console.warn(error));
		await new Promise(resolve => setTimeout(resolve, POLL_MS));
	}
}

byId("choice").onsubmit = event => {
	event.preventDefault();
	const address = readAddress(), shot = byId("shot-box").value.trim();
	go({...(shot === address.shot ? address : {shot}), compare: byId("compare-box").value.trim()});
};
showListHeading("Shots", ["shot", "verdicts", "least margin", "first alarm", "began"]);
addEventListener("hashchange", followAddress);
redrawOnResize(show);
document.addEventListener("visibilitychange", showNow);
followAddress();

// The banner has loops of its own, so that no chart can hold it up.
setInterval(showNow, POLL_MS);
repeat(pollState);
repeat(pollCharts);
repeat(pollShots);
