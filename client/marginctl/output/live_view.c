#include "client/marginctl/output/live_view.h"

#include "client/library/instant.h"
#include "client/marginctl/output/print.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SPAN_NS = 250000000, REDRAW_NS = 90000000, LAST = LIVE_VIEW_COLUMNS - 1 };

#define END_LINE "\033[K\n"

static void scroll_to_now(struct live_view *view)
{
	int64_t span = clock_mono_ns() / SPAN_NS, shift = span - view->span;
	view->span = span;
	for (int n = 0; shift > 0 && n <= MARGIN_N_MAX; n++) {
		for (int i = 0; i <= LAST; i++) {
			view->least[n][i] = i + shift <= LAST ? view->least[n][i + shift] : NAN;
		}
	}
}

void live_view_open(struct live_view *view)
{
	*view = (struct live_view){.span = -LIVE_VIEW_COLUMNS};
	scroll_to_now(view);
	setvbuf(stdout, NULL, _IOFBF, BUFSIZ); /* a screen a write, or it flickers */
	fputs("\033[?1049h\033[?25l", stdout); /* the other screen, and no cursor */
}

void live_view_close(void)
{
	fputs("\033[?25h\033[?1049l", stdout);
}

void live_view_add(struct live_view *view, const struct verdict_message *message)
{
	scroll_to_now(view);
	for (int i = 0; i < message->result.mode_count; i++) {
		const struct margin_mode *mode = &message->result.modes[i];
		if (mode->n >= 0 && mode->n <= MARGIN_N_MAX) {
			float *least = &view->least[mode->n][LAST];
			bool bottomless = mode->verdict == MARGIN_UNSTABLE && !(mode->margin < 0);
			*least = fminf(*least, bottomless ? -INFINITY : (float)mode->margin);
			view->seen[mode->n] = true;
		}
	}
}

static void draw_sparkline(const float *least)
{
	static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	float top = 0.1F;
	for (int i = 0; i <= LAST; i++) {
		top = isfinite(least[i]) ? fmaxf(top, least[i]) : top;
	}
	for (int i = 0; i <= LAST; i++) {
		if (isnan(least[i])) {
			putchar(' ');
		} else if (least[i] <= 0) {
			putchar('!');
		} else {
			fputs(bars[(int)(7.99F * fminf(least[i] / top, 1))], stdout);
		}
	}
}

static void draw_banner(const struct verdict_message *current)
{
	const char *colour = "\033[1;30;43m", *word = "? UNKNOWN";
	if (current->result.verdict == MARGIN_STABLE) {
		colour = "\033[1;30;42m";
		word = "STABLE";
	} else if (current->result.verdict == MARGIN_UNSTABLE) {
		colour = "\033[1;37;41m";
		word = "!! UNSTABLE !!";
	}
	printf(" %s  %s  \033[0m   alarm level: %s", getenv("NO_COLOR") ? "\033[7m" : colour, word,
	       cell_word(&alarm_names, current->alarm));
	if (current->time_to_zero_s > 0) {
		printf("   margin gone in %.2g s", current->time_to_zero_s);
	}
	fputs(END_LINE " ", stdout);
	if (current->result.reason) {
		printf("%s: ", cell_word(&reason_names, current->result.reason));
	}
	print_text(current->result.detail, 0);
	fputs(END_LINE END_LINE, stdout);
}

static void draw_modes(const struct live_view *view, const struct margin_verdict *verdict)
{
	printf("  N  VERDICT   KIND       MARGIN  ERROR  LAST %d S (! IS BELOW ZERO)" END_LINE,
	       (int)((int64_t)SPAN_NS * LIVE_VIEW_COLUMNS / 1000000000));
	for (int n = 0; n <= MARGIN_N_MAX; n++) {
		if (!view->seen[n]) {
			continue;
		}
		struct margin_mode mode = margin_mode_blank(n);
		for (int i = 0; i < verdict->mode_count; i++) {
			mode = verdict->modes[i].n == n ? verdict->modes[i] : mode;
		}
		printf(" %2d  %-8s  %-9s %7s %6s  ", n, cell_word(&outcome_names, mode.verdict),
		       cell_word(&kind_names, mode.kind), cell_real("%+.3f", mode.margin).text,
		       cell_real("%.3f", mode.margin_error).text);
		draw_sparkline(view->least[n]);
		fputs(END_LINE, stdout);
	}
}

static void draw_facts(const struct verdict_message *current, struct instant now)
{
	const struct margin_equilibrium *equilibrium = &current->result.equilibrium;
	int64_t received_ns = current->received_unix_ns;
	printf(END_LINE " age %s   latency %s   shot %s at %s   sequence %s" END_LINE,
	       cell_real("%.0f ms", received_ns ? 1e-6 * (now.unix_ns - received_ns) : NAN).text,
	       cell_real("%.2f ms", current->latency_ms).text, cell_count(current->label.shot).text,
	       cell_real("%.3f s", current->label.time_s).text, cell_count(current->sequence).text);
	printf(" beta_N %s (limit %s)   q95 %s   margin trend %s" END_LINE,
	       cell_real("%.2f", equilibrium->beta_n).text,
	       cell_real("%.2f", current->beta_n_limit).text,
	       cell_real("%.2f", equilibrium->q95).text,
	       cell_real("%+.3f/s", current->margin_rate_per_s).text);
	if (current->faults) {
		fputs(" FAULTS:", stdout);
		print_faults(current->faults);
	}
	printf(END_LINE " %.19s   Ctrl-C quits" END_LINE, cell_time(now.unix_ns).text);
}

void live_view_draw(struct live_view *view, const struct verdict_message *current)
{
	struct instant now = instant_now();
	if (current->result.verdict == view->drawn_verdict &&
	    now.mono_ns - view->drawn_mono_ns < REDRAW_NS) {
		return;
	}
	view->drawn_mono_ns = now.mono_ns;
	view->drawn_verdict = current->result.verdict;
	scroll_to_now(view);
	fputs("\033[H" END_LINE, stdout);
	draw_banner(current);
	draw_modes(view, &current->result);
	draw_facts(current, now);
	fputs("\033[J", stdout);
	fflush(stdout);
}
