"""One module for each family of `Memory`'s methods. A route's function has the name of its method."""
