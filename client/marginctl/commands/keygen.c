/* marginctl keygen: makes a CURVE key pair. */
#include "client/marginctl/command.h"
#include "protocol/codec/json.h"
#include "protocol/files/keys.h"

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	return command_take_operand(key, value, state, state->input);
}

static const struct argp keygen_argp = {
	.parser = parse_option,
	.args_doc = "NAME",
	.doc = "Make a CURVE key pair: NAME.key, which only you can read, and NAME.pub.\v"
	       "Make one for the daemon and one for each client. Add a client's .pub to the "
	       "daemon's list of keys for each socket that it may use, then connect with\n\n"
	       "  marginctl --endpoint tcp://HOST:PORT --server-key daemon.pub --key me.key\n\n"
	       "Without --force no file is replaced.",
};

int command_keygen(struct invocation *invocation)
{
	const char *name = NULL;
	command_parse(invocation, &keygen_argp, &name);
	char why[MARGIN_DETAIL_SIZE];
	struct key_pair pair;
	if (!keys_generate(name, invocation->force, &pair, why)) {
		return command_fail("%s", why);
	}
	if (invocation->json) {
		json_print_line(stdout, json_pack("{ss}", "public_key", pair.public_key));
	} else {
		printf("Wrote %s.key (keep it secret) and %s.pub. The public key is\n%s\n", name,
		       name, pair.public_key);
	}
	return 0;
}
