/* The daemon's sockets and its log. Every rule of trust is libmargin-client's. */
#include "client/library/margin_client.h"
#include "client/python/binding/reply.h"
#include "client/python/binding/snapshot.h"
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/store/directories.h"
#include "protocol/store/log.h"

#include <stdlib.h>

static struct margin_address address_of(const struct binding_address *address)
{
	return (struct margin_address){
		.runtime_dir = address->runtime_dir,
		.endpoint = address->endpoint,
		.server_key_file = address->server_key_file,
		.secret_key_file = address->secret_key_file,
	};
}

struct margin_subscriber *binding_subscriber_open(const struct binding_address *address, char *why)
{
	struct margin_address where = address_of(address);
	return margin_subscriber_open(&where, why);
}

void binding_subscriber_close(struct margin_subscriber *subscriber)
{
	margin_subscriber_close(subscriber);
}

int binding_subscriber_fd(const struct margin_subscriber *subscriber)
{
	return margin_subscriber_fd(subscriber);
}

struct binding_reply binding_next(struct margin_subscriber *subscriber, int timeout_ms, bool *news)
{
	struct verdict_message verdict;
	*news = margin_subscriber_next(subscriber, timeout_ms, &verdict);
	return reply_verdict(&verdict);
}

struct binding_reply binding_latest(struct margin_subscriber *subscriber)
{
	struct verdict_message verdict;
	margin_subscriber_latest(subscriber, &verdict);
	return reply_verdict(&verdict);
}

struct margin_submitter *binding_submitter_open(const struct binding_address *address, char *why)
{
	struct margin_address where = address_of(address);
	return margin_submitter_open(&where, why);
}

void binding_submitter_close(struct margin_submitter *submitter)
{
	margin_submitter_close(submitter);
}

int binding_submitter_fd(const struct margin_submitter *submitter)
{
	return margin_submitter_fd(submitter);
}

int64_t binding_submit(struct margin_submitter *submitter, const struct binding_snapshot *snapshot,
		       int timeout_ms, char *why)
{
	return margin_submit(submitter, &snapshot->loaded.message, timeout_ms, why);
}

struct binding_reply binding_answer(struct margin_submitter *submitter, int timeout_ms)
{
	struct verdict_message verdict;
	margin_submitter_answer(submitter, timeout_ms, &verdict);
	return reply_verdict(&verdict);
}

struct binding_reply binding_ask(struct margin_submitter *submitter,
				 const struct binding_snapshot *snapshot, int timeout_ms)
{
	struct verdict_message verdict;
	margin_ask(submitter, &snapshot->loaded.message, timeout_ms, &verdict);
	return reply_verdict(&verdict);
}

struct binding_reply binding_status(const struct binding_address *address, int timeout_ms,
				    char *why)
{
	struct margin_address where = address_of(address);
	struct status status;
	bool answered = margin_control(&where, CONTROL_STATUS, timeout_ms, &status, why);
	return reply_json(answered ? status_to_json(&status) : json_null());
}

struct log_visitor {
	bool (*visit)(const char *bytes, size_t size);
	bool out_of_memory;
};

static bool visit_row(const struct verdict_message *row, void *context)
{
	struct log_visitor *visitor = context;
	struct binding_reply reply = reply_verdict(row);
	visitor->out_of_memory = !reply.bytes;
	bool more = reply.bytes && visitor->visit(reply.bytes, reply.size);
	free(reply.bytes);
	return more;
}

bool binding_read_log(const char *state_dir, int64_t shot, bool replayed, int64_t limit,
		      bool (*visit)(const char *bytes, size_t size), char *why)
{
	char found[PATH_MAX];
	directory_find(DIRECTORY_STATE, found, sizeof found);
	struct log_reader *reader = log_reader_open(state_dir ? state_dir : found, why);
	if (!reader) {
		return false;
	}
	struct log_query query = {.shot = shot, .replayed = replayed, .limit = limit};
	struct log_visitor visitor = {.visit = visit};
	bool read = log_read_verdicts(reader, &query, visit_row, &visitor, why);
	log_reader_close(reader);
	return visitor.out_of_memory ? text_fail(why, "there is no memory for the log") : read;
}
