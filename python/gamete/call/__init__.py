"""All that surrounds the loop in one call: resources, observers, the final check, the result."""
