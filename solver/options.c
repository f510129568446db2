#include "solver/options.h"

struct margin_options margin_options_default(void)
{
	return (struct margin_options){.n_count = 3, .n = {1, 2, 3}};
}
