// A shot from the log, and one moment of it.
"use strict";

const RETRY_MS = 3000;

// Holds the answer for one path, and asks one question at a time: of those that come meanwhile, as
// when the slider is dragged, only the last is put. A shot is asked for again when it has grown,
// which `ended` tells: the time of its last verdict, if the list of shots has it.
class Answer {
	get(path, ended) {
		const grown = ended !== undefined && ended !== this.ended;
		if (!this.busy && (path !== this.path || grown || this.expired)) {
			this.load(path, ended);
		}
		return path === this.path ? this.value : undefined;
	}

	async load(path, ended) {
		Object.assign(this, {busy: true, expired: false});
		const value = await ask(path).catch(() => {
			setTimeout(() => {
				this.expired = true;
				show();
			}, RETRY_MS);
			return {error: "the daemon does not answer"};
		});
		Object.assign(this, {path, value, ended: ended ?? value.story?.ended_unix_ns, busy: false});
		show();
	}
}

const answers = Object.fromEntries(["shot", "zoomed", "overlay", "moment", "mode"]
	.map(name => [name, new Answer()]));

function askShot(answer, {shot, replayed, from, to}) {
	const summary = shots.find(row => String(row.shot) === String(shot));
	return answer.get(`shot?${queryOf({shot, replayed, from, to})}`, summary?.last_unix_ns);
}

// {overlay, note} for the address's second shot, which needs both to have a time axis.
function overlayFor({compare}, trace) {
	const other = compare && askShot(answers.overlay, {shot: compare});
	if (!other) {
		return {};
	}
	if (other.error || !other.trace.timed || !trace?.timed) {
		return {note: `shot ${compare} cannot be laid over: ${other.error ?? "both need times that rise"}`};
	}
	return {overlay: {label: compare, points: other.trace.points}, note: `shot ${compare} dotted`};
}

const momentKeys = ({time_s, row_id}, timed) => timed && time_s !== null ? {t: time_s, row: null} : {t: null, row: row_id};

// The row, where it is known here, spares the daemon a search through the shot.
function askMoment(address, {story, trace}) {
	const {shot, replayed, t} = address;
	const plotted = t && trace.timed && trace.points.findLast(point => point.x === Number(t));
	const row = address.row ?? (t ? plotted?.row_id : story.key.row_id);
	return answers.moment.get(`moment?${queryOf(row ? {shot, row} : {shot, replayed, t})}`);
}

function showMoment(moment) {
	const verdict = moment && !moment.error ? moment : null;
	setText("moment-title", verdict ? `Shot ${verdict.shot} at ${whenOf(verdict)}` : "");
	setChildren("moment-badges", [verdict?.verdict, verdict?.alarm, verdict?.alarm_cause], () =>
		verdict?.alarm ? [badge(verdict.verdict), levelBadge(verdict)] : []);
	setChildren("moment-cause", verdict?.row_id ?? moment?.error ?? null, () =>
		[verdict ? causeOf(verdict) : moment?.error ?? ""]);
	setText("moment-sentence", verdict ? describeVerdict(verdict) : "");
	showFigures(verdict);
}

function showModeOf(moment) {
	const known = moment && !moment.error;
	const mode = known ? answers.mode.get(`mode?${queryOf({shot: moment.shot, row: moment.row_id})}`) : moment;
	markBehind(false);
	drawMode(mode?.shape, `solved again from the recording: margin ${signed(mode?.margin, 3)}`,
		mode?.absent ?? mode?.error ?? "Solving again from the recording\u2026");
}

// A long shot comes thinned, so a part of it is asked for again in more detail.
function traceIn(address, whole) {
	const zoomed = address.from && address.to && whole.thinned && whole.timed && askShot(answers.zoomed, address);
	return zoomed?.trace?.timed ? zoomed.trace : whole;
}

function showEmpty(why) {
	setText("timeline-note", "");
	showStory(null);
	showMoment(null);
	drawTimeline({points: [], empty: why});
	drawMode(null, "", "");
}

function showShot(address, title) {
	const answer = askShot(answers.shot, {shot: address.shot, replayed: address.replayed});
	setText("timeline-title", title + (answer?.story?.replayed ? ", replayed" : ""));
	if (!answer || answer.error) {
		showEmpty(answer?.error ?? "Reading the log\u2026");
		return;
	}
	const {story} = answer, trace = traceIn(address, answer.trace), {overlay, note} = overlayFor(address, trace);
	const moment = askMoment(address, {story, trace});
	const addressOf = point => ({...address, ...momentKeys(point, trace.timed)});
	const chosen = trace.timed ? moment?.time_s ?? Number(address.t ?? story.key.time_s)
		: (trace.points.find(point => point.row_id >= (address.row ?? story.key.row_id)) ?? trace.points.at(-1)).x;
	setText("timeline-note", [trace.thinned && "the worst of each few verdicts", note].filter(Boolean).join("; "));

	// Until the moment comes, the last one of this shot stays, under its own time.
	showMoment(moment ?? (answers.moment.value?.shot === story.shot ? answers.moment.value : null));
	showStory(story, point => `#${queryOf({...addressOf(point), from: null, to: null})}`, moment?.row_id);
	drawTimeline({
		points: trace.points, overlay, chosen, warningMargin: warningMargin(),
		xLabel: trace.timed ? "time in the shot (s)" : "verdict, in the order given",
		window: address.from && address.to ? [Number(address.from), Number(address.to)] : undefined,
		onChoose: point => go(addressOf(point), {replace: true}),
		onZoom: range => go({...address, from: range && +range[0].toPrecision(9), to: range && +range[1].toPrecision(9)}),
	});
	showModeOf(moment);
}
