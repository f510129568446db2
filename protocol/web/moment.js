// One verdict's figures, and the story of the shot that it is from.
"use strict";

function figuresOf(verdict) {
	const plasma = verdict?.equilibrium ?? {};
	const margin = leastMargin(verdict?.margin, verdict?.verdict === "unstable");
	const judged = !verdict || verdict.alarm ? [
		["trend", signed(verdict?.margin_rate_per_s, 2, " /s")],
		["zero in", fixed(verdict?.time_to_zero_s, 2, " s")],
	] : [
		["li", fixed(plasma.li, 2)],
		["force error", fixed(plasma.force_balance_error, 4)],
		["q0", fixed(plasma.q0, 2)],
	];
	return [
		["margin", withError(margin, Number.isFinite(verdict?.margin) && verdict.margin_error, 2)], ...judged,
		["\u03b2N", fixed(plasma.beta_n, 2)],
		["current", fixed((plasma.ip_a ?? NaN) / 1e6, 2, " MA")],
		["q min", fixed(plasma.q_min, 2)],
		["q95", fixed(plasma.q95, 2)],
	];
}

// With no verdict, every figure is blank.
function showFigures(verdict) {
	const figures = figuresOf(verdict), assumed = verdict?.equilibrium.assumed ?? [];
	setChildren("figures", figures, () => figures.map(([label, value]) => {
		const figure = element("div");
		figure.append(element("dt", label), element("dd", value));
		return figure;
	}));
	const leftOut = assumed.some(line => line.startsWith("left out"));
	setText("assumed-title", assumed.length ?
		`Assumed (${assumed.length})${leftOut ? ", with sensors left out" : ""}` : "Nothing assumed");
	setChildren("assumed", assumed, () => assumed.map(line => element("li", line)));
	showLimits(verdict);
}

const whenOf = ({time_s, sequence}) => time_s === null ? `no. ${sequence}` : fixed(time_s, 3, " s");

function causeOf({alarm_cause, alarm_detail}) {
	const cause = element("span");
	cause.append(element("b", alarm_cause ? `${alarm_cause.replaceAll("_", " ")}: ` : ""), alarm_detail ?? "");
	return cause;
}

// Every shot begins and ends with that warning, which is no news.
function levelBadge({alarm, alarm_cause}) {
	return alarm_cause === "no_plasma" ? element("span", alarm, "badge idle") : badge(alarm);
}

// told: as from telling_story(). linkTo(moment) gives an address; chosen is a row_id.
function showStory(told, linkTo, chosen) {
	byId("story-panel").hidden = !told;
	if (!told) {
		return;
	}
	const link = (moment, text) => Object.assign(element("a", text), {href: linkTo(moment)});
	const listed = (...nodes) => {
		const item = element("li");
		item.append(...nodes);
		return item;
	};
	const began = new Date(told.began_unix_ns / 1e6).toLocaleString("sv");
	setText("story-note", `${told.heading}, received ${began}`);
	setChildren("remarks", [told.remarks, linkTo(told.key)], () => told.remarks.map(remark =>
		listed(remark.row_id ? link(remark, remark.text) : remark.text)));
	setChildren("changes", [told.changes, linkTo(told.key)], () => told.changes.map(change =>
		listed(link(change, whenOf(change)), levelBadge(change), causeOf(change))));
	byId("changes").querySelectorAll("a").forEach((anchor, i) => {
		anchor.ariaCurrent = told.changes[i].row_id === chosen ? "true" : null;
	});
}
