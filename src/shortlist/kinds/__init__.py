"""The kinds of model, each a package of its own. Only the registry names them."""
