"""The evolution loop's parts: what happens around the backends' generations."""
