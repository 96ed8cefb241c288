"""Features. Nothing in this package ever sees a diagnosis."""
