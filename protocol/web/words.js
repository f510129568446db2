// A verdict in words and figures. Text reaches the document only through textContent.
"use strict";

const SYMBOLS = {
	stable: "\u2713", unstable: "\u2715", unknown: "?", ok: "\u2713", warning: "\u25b2", alarm: "\u203c",
};
const REASONS = {
	late: "Not solved by the deadline",
	marginal: "Within its error of the limit",
	unresolved: "The mode could not be resolved",
	bad_input: "The input was refused",
	no_plasma: "No plasma",
};

const byId = id => document.getElementById(id);

// Unchanged text is left alone, so that it can be selected and is not read out again.
function setText(id, text) {
	if (byId(id).textContent !== text) {
		byId(id).textContent = text;
	}
}

// Likewise for nodes, which may have the keyboard's focus. `content` is what they are made from.
function setChildren(id, content, make) {
	const container = byId(id), key = JSON.stringify(content);
	if (container.madeFrom !== key) {
		const focusable = () => [...container.querySelectorAll("a, [tabindex]")];
		const focused = focusable().indexOf(document.activeElement);
		container.madeFrom = key;
		container.replaceChildren(...make());
		focusable()[focused]?.focus({preventScroll: true});
	}
}

function element(tag, text = "", className = "") {
	return Object.assign(document.createElement(tag), {textContent: text, className});
}

function fixed(value, digits, unit = "") {
	return Number.isFinite(value) ? value.toFixed(digits).replace("-", "\u2212") + unit : "\u2013";
}

function signed(value, digits, unit = "") {
	return (value > 0 ? "+" : "") + fixed(value, digits, unit);
}

function withError(text, error, digits) {
	return error >= 0.5 * 10 ** -digits ? `${text} \u00b1${fixed(error, digits)}` : text;
}

// The mode to which the published margin belongs or, with no margin, the first with the outcome.
function decidingMode({modes, margin, verdict}) {
	return modes.find(mode => margin !== null && mode.margin === margin) ??
		modes.find(mode => mode.verdict === verdict);
}

// An internal instability has no margin, and the other modes' must not stand in for it.
function leastMargin(margin, unstable) {
	return unstable && !(margin < 0) ? "internal" : signed(margin, 3);
}

function describeMode(mode) {
	const parts = [`n\u00a0=\u00a0${mode.n}` + (mode.kind ? ` ${mode.kind}` : "")];
	if (mode.peak_psi_n !== null) {
		parts.push(`mostly m\u00a0=\u00a0${mode.dominant_m} at \u03c8N\u00a0${fixed(mode.peak_psi_n, 2)}`);
	}
	if (mode.drive_pressure !== null) {
		parts.push(`driven by ${mode.drive_pressure > 0.5 ? "pressure" : "current"}`);
	}
	return parts.join(", ");
}

function describeVerdict(verdict) {
	const mode = decidingMode(verdict);
	const lead = verdict.verdict === "unknown" || !mode ? REASONS[verdict.reason]
		: (verdict.verdict === "stable" ? "Closest: " : "") + describeMode(mode);
	return [lead, verdict.detail].filter(Boolean).join(": ");
}

function describeLabel({shot, time_s}) {
	return [shot && `shot ${shot}`, time_s !== null && fixed(time_s, 3, " s")]
		.filter(Boolean).join(", ");
}

// Each state has its own word, symbol and fill, so none depends on colour. With no verdict, `why`
// says why there is none.
function showBanner(verdict, why) {
	const raised = ["warning", "alarm"].includes(verdict?.alarm);
	byId("banner").dataset.state = verdict?.verdict ?? "none";
	setText("symbol", SYMBOLS[verdict?.verdict] ?? "\u2205");
	setText("verdict", verdict?.verdict.toUpperCase() ?? "NO DATA");
	setText("sentence", verdict ? describeVerdict(verdict) : why);
	byId("alarm").className = raised ? verdict.alarm : "";
	setText("alarm", raised ? `${SYMBOLS[verdict.alarm]} ${verdict.alarm.toUpperCase()}` : "");
	setText("cause", raised ? verdict.alarm_detail ?? "" : "");
	setText("shot", verdict?.shot ? `shot ${verdict.shot}${verdict.replayed ? ", replayed" : ""}`
		: verdict?.source ?? "");
	setText("time", Number.isFinite(verdict?.time_s) ? fixed(verdict.time_s, 3, " s") : "");
}

// A cell is a text or a node.
function tableRow(cells, onChoose) {
	const row = element("tr");
	for (const content of cells) {
		row.insertCell().append(content);
	}
	if (onChoose) {
		row.tabIndex = 0;
		row.onclick = onChoose;
		row.onkeydown = event => {
			if (event.key === "Enter" || event.key === " ") {
				event.preventDefault();
				onChoose();
			}
		};
	}
	return row;
}

function badge(word) {
	return element("span", `${SYMBOLS[word]} ${word}`, `badge ${word}`);
}

function showListHeading(title, columns) {
	setText("list-title", title);
	byId("list-heading").replaceChildren(...columns.map(column => element("th", column)));
}
