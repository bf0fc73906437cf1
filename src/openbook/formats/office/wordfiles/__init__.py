"""Makes up for what anydoc drops or wrongly keeps. Each format has a module with `prepare(file) -> Prepared`."""
