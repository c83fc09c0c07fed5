"""From a crate's source to its `Index`. Only this package needs the parser, so the rest starts quickly."""
