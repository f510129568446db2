#include "solver/energy/energy.h"

struct elements energy_elements(const struct energy *energy)
{
	const struct layout *layout = energy->layout;
	return (struct elements){
		.count = layout->mesh.count + 1,
		.nodes = layout->nodes,
		.interiors = layout->interiors,
		.length = layout->length,
		.fill = energy_fill,
		.weigh = energy_weigh,
		.source = energy,
	};
}
