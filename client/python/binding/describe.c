/* The tables of keys and settings, from which the package takes its columns and its options. */
#include "client/python/binding/reply.h"
#include "protocol/codec/fields.h"
#include "protocol/settings/settings_table.h"

static const char *type_word(enum field_type type)
{
	switch (type) {
	case FIELD_BOOL:
		return "bool";
	case FIELD_INTEGER:
	case FIELD_ID:
		return "integer";
	case FIELD_REAL:
		return "real";
	case FIELD_NAME:
	case FIELD_TEXT:
		return "text";
	case FIELD_FLAGS:
	case FIELD_TEXTS:
		return "texts";
	case FIELD_GROUP:
		return "group";
	default:
		return "list";
	}
}

static json_t *describe_words(const struct names *names)
{
	json_t *words = json_array();
	for (int i = 0; names && i < names->count; i++) {
		json_array_append_new(words, json_pack("s?", names->words[i]));
	}
	return words;
}

static json_t *describe_fields(const struct fields *fields)
{
	json_t *keys = json_object();
	for (int i = 0; fields && i < fields->count; i++) {
		const struct field *field = &fields->list[i];
		json_object_set_new(keys, field->key,
				    json_pack("{ss so so}", "type", type_word(field->type), "words",
					      describe_words(field->names), "keys",
					      describe_fields(field->inner)));
	}
	return keys;
}

/* The keys that a solve fills. The others come from the daemon, or from the snapshot's label. */
static json_t *list_solver_keys(void)
{
	const size_t first = offsetof(struct verdict_message, result);
	json_t *keys = json_array();
	for (int i = 0; i < verdict_fields.count; i++) {
		const struct field *field = &verdict_fields.list[i];
		if (field->offset - first < sizeof(struct margin_verdict)) {
			json_array_append_new(keys, json_string(field->key));
		}
	}
	return keys;
}

static json_t *describe_options(void)
{
	json_t *options = json_object();
	for (int i = 0; i < settings_count; i++) {
		const struct setting *setting = &settings_table[i];
		if (setting->solver) {
			json_object_set_new(options, setting->name,
					    json_pack("{ss ss}", "default", setting->initial,
						      "help", setting->help));
		}
	}
	return options;
}

struct binding_reply binding_describe(void)
{
	return reply_json(json_pack("{ss si so so so}", "release", MARGIND_VERSION, "wire_version",
				    WIRE_VERSION, "keys", describe_fields(&verdict_fields),
				    "solver_keys", list_solver_keys(), "options",
				    describe_options()));
}
