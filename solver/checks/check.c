#include "solver/checks/check.h"

#include <stdarg.h>
#include <stdio.h>

bool check_refuse(struct check_input *input, enum margin_check_state state, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(input->status->why, sizeof input->status->why, format, arguments);
	va_end(arguments);
	input->status->state = state;
	return false;
}

bool check_refuse_late(struct check_input *input)
{
	return check_refuse(input, MARGIN_CHECK_LATE, "its time ran out");
}

bool check_refuse_memory(struct check_input *input)
{
	return check_refuse(input, MARGIN_CHECK_FAILED, "the memory is too small for it");
}
