#include "protocol/messages/limits_json.h"

#include "protocol/codec/json.h"
#include "protocol/codec/text.h"

#include <string.h>

static const struct names limit_outcome_names =
	NAMES("unknown", "found", "none", "always_unstable");

static json_t *text_or_null(const char *text)
{
	char clean[MARGIN_DETAIL_SIZE];
	text_clean(clean, sizeof clean, text, strlen(text));
	return clean[0] ? json_string(clean) : json_null();
}

static void add(json_t *object, const char *key, const char *suffix, json_t *value)
{
	char whole_key[32];
	snprintf(whole_key, sizeof whole_key, "%s%s", key, suffix);
	json_object_set_new(object, whole_key, value ? value : json_null());
}

/* Zero, for a plasma that is unstable at any pressure, keeps "beta_n < beta_n_limit" safe. */
static void add_limit(json_t *mode, const struct margin_limit *limit, const char *suffix)
{
	bool never = limit->outcome == MARGIN_LIMIT_ALWAYS_UNSTABLE;
	add(mode, "beta_n_limit", suffix, json_real_or_null(never ? 0 : limit->beta_n));
	add(mode, "beta_n_limit_error", suffix, json_real_or_null(limit->beta_n_error));
	add(mode, "outcome", suffix, json_string(names_word(&limit_outcome_names, limit->outcome)));
	add(mode, "kind", suffix, json_string(names_word(&kind_names, limit->kind)));
	add(mode, "beta_n_stable", suffix, json_real_or_null(limit->beta_n_stable));
	add(mode, "detail", suffix, text_or_null(limit->detail));
}

json_t *limits_to_json(const struct margin_limits *limits)
{
	json_t *all = json_object(), *modes = json_array();
	for (int i = 0; i < limits->mode_count; i++) {
		json_t *mode = json_pack("{si}", "n", limits->modes[i].n);
		add_limit(mode, &limits->modes[i].limit, "");
		add_limit(mode, &limits->modes[i].no_wall, "_no_wall");
		json_array_append_new(modes, mode);
	}
	add(all, "beta_n", "", json_real_or_null(limits->beta_n));
	add(all, "beta_n_limit", "", json_real_or_null(limits->beta_n_limit));
	add(all, "beta_n_limit_error", "", json_real_or_null(limits->beta_n_limit_error));
	add(all, "beta_n_limit", "_no_wall", json_real_or_null(limits->beta_n_limit_no_wall));
	add(all, "beta_n_limit_error", "_no_wall",
	    json_real_or_null(limits->beta_n_limit_error_no_wall));
	add(all, "reason", "", json_string(names_word(&reason_names, limits->reason)));
	add(all, "detail", "", text_or_null(limits->detail));
	add(all, "elapsed_ms", "", json_real(limits->elapsed_ms));
	add(all, "trials", "", json_integer(limits->trials));
	add(all, "modes", "", modes);
	return all;
}
